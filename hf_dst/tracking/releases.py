"""The weights that releases of this package have had, so that saved conversations outlive them."""

# The fingerprints of each named model's weights, oldest first.
BUNDLED_WEIGHTS = (
    "77b06e5d5fa518eefd14a949c2130d5ee6e728e7a0b98ebb72295120b31d368c",
    "3443033ee74ab5de40dce93b6134d23e424a01e4ce48df1371ac73a35e3ef7e1",
    "31f7ae71072b86a165ad3b3469dbe7e133180b43f58b35a1c6ce31b74ad5be12",
    "768ed5400c4466abb4bde3dc0704d9ef6635d708d26a1802a15f355d0cc74168",
)
GENERAL_WEIGHTS = (
    "3e25d97ad63161607352401624ca4b9d5f64253f3fc21975e95251eecdb72e3f",
    "b85f5a3b0ae55d8dc5b379f1f32d0aaa2896cb8738043f220de23b152d0fffac",
)


def is_upgrade(old: str, new: str | None) -> bool:
    """Whether `new` is the fingerprint of a later release of the model that had `old`."""
    return any(
        old in weights and new in weights[weights.index(old) + 1 :]
        for weights in (BUNDLED_WEIGHTS, GENERAL_WEIGHTS)
    )


def is_new_default(old: str, format_version: int, reads_intents: bool) -> bool:
    """Whether a conversation of the weights `old` meets the model that replaced them as a default.

    A schema with no model meant the bundled model when version 1 was written. The same code now
    loads a model that reads intents, as none did then, and has to resume its conversations.
    """
    return format_version == 1 and old in BUNDLED_WEIGHTS and reads_intents
