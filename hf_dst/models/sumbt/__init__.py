"""SUMBT (Lee et al., 2019) and the variants of Veron et al. (2022)."""
