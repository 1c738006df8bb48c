"""The numbers that the streaming model and its processor exchange."""

# What a slot does at a turn. COPY takes another slot's value, or one that the system offered.
OPERATIONS = KEEP, CLEAR, INDIFFERENT, SPAN, PICK, COPY = range(6)

# What a slot holds. Training numbers a dialogue's values from FILLED up.
EMPTY, ANY, FILLED = range(3)
STRAY = 2**20  # in training, a value that no label of the dialogue has

# Turns since a slot changed, or since it had an offer.
OLD, NEVER = 14, 15

# Where a token lies in a mention of something that fits a slot: the sum of these.
INSIDE, FIRST, LAST = 1, 1, 2
MATCH_CODES = INSIDE + FIRST + LAST + 1

# How two slots are related: the sum of these.
SAME_DOMAIN, SAME_KIND = 1, 2

PADDING = -3  # beside the segments of `hf_dst.models.tokens`
SLOT_PARTS = ("domain", "name", "description", "type", "values")
MAX_CHOICES = 32  # a longer list of values is reached through spans alone
