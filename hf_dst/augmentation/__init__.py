"""Rewrite labelled dialogues so that they read like what users type. Labels stay true."""
