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

# What a token is to a slot, by the schema's words: the sum of these.
CUES = (
    TOPIC := 1,  # in a turn about the slot's domain
    OWN := 2,  # a word of that domain
    FOREIGN := 4,  # a word of another domain
    WORD := 8,  # a word of the slot
    BEFORE := 16,  # just before one
    AFTER := 32,  # just after one
    BACKED := 64,  # in a mention that fits the slot, and is or lies near one of its words
    CLAIMED := 128,  # in a mention that fits, and is backed only for another slot of the domain
)

# How two slots are related: the sum of these.
SAME_DOMAIN, SAME_KIND = 1, 2

PADDING = -3  # beside the segments of `hf_dst.models.tokens`
SLOT_PARTS = ("domain", "name", "description", "type", "values")
MAX_CHOICES = 32  # a longer list of values is reached through spans alone

NO_OFFER = 0.5  # a slot was offered nothing if its pointer gives the first token this much
