"""Templates for the sentences that augmentation adds to a dialogue.

They are in lower case with split punctuation, which `spelling` then varies. `{}` stands for a value
in the corrections and additions, and for the name of a slot, a unit or a domain in the others.
"""

from hf_dst.core.schema import Slot
from hf_dst.core.vocabulary import corpus_vocabulary

CORRECTIONS = (
    "actually , make it {} .",
    "actually , make that {} .",
    "sorry , i meant {} .",
    "no , {} .",
    "no wait , {} , please .",
    "can we do {} instead ?",
    "hmm , let s go with {} instead .",
    "on second thought , {} would be better .",
    "scratch that , {} .",
    "change of plans : {} .",
    "oops , that should be {} .",
    "could you switch it to {} ?",
    "my mistake , it is {} after all .",
    "i changed my mind , i would prefer {} .",
    "how about {} ?",
)
NAMED_CORRECTIONS = (
    "please change the {name} to {value} .",
    "actually , the {name} should be {value} .",
    "can you set the {name} to {value} ?",
    "sorry , the {name} is {value} .",
    "for the {name} , put {value} .",
    "i would like {value} for the {name} instead .",
)
WANTED = (
    "actually , i do need {} .",
    "on second thought , it should have {} .",
    "add {} , please .",
)
UNWANTED = ("actually , i want a place without {} .", "sorry , i meant no {} .")
INDIFFERENCE = (
    "actually , the {} does not matter .",
    "on second thought , i do not care about the {} .",
    "i am flexible on the {} .",
    "you know what , any {} is fine .",
)
WITHDRAWALS = (
    "forget the {} .",
    "actually , forget about the {} .",
    "never mind the {} .",
    "please remove the {} .",
    "drop the {} requirement .",
    "scratch the {} for now .",
    "ignore what i said about the {} .",
    "can you clear the {} ? i am not sure yet .",
    "leave out the {} , please .",
)
CANCELLATIONS = (
    "forget the {} .",
    "actually , forget about the {} altogether .",
    "please cancel the {} .",
    "never mind the {} , my plans changed .",
    "scrap the {} , i do not need it anymore .",
    "i no longer want the {} .",
    "drop the whole {} thing .",
)
ADDITIONS = (
    "{} , please .",
    "{} would be best .",
    "ideally {} .",
    "preferably {} .",
    "oh , and {} .",
    "{} , if possible .",
)
NAMED_ADDITIONS = (
    "the {name} should be {value} .",
    "for the {name} , i would like {value} .",
    "also , the {name} is {value} .",
    "put {value} as the {name} .",
)
QUESTIONS = (
    "what {} would you like ?",
    "and the {} ?",
    "could you tell me the {} ?",
    "which {} do you have in mind ?",
    "sure . what about the {} ?",
    "i just need the {} .",
)
COUNT_QUESTIONS = (
    "for how many {} ?",
    "how many {} will that be ?",
    "okay , how many {} do you need ?",
    "and the number of {} ?",
)
ANSWER_ENDINGS = ("", "", "", " .", " please", " , i think .")
SMALL_TALK = (
    "how are you today ?",
    "lovely weather we are having .",
    "sorry , 1 moment , someone is at the door .",
    "hold on , let me ask my wife .",
    "give me 2 minutes to think .",
    "are you a real person ?",
    "haha , that is funny .",
    "it has been a long week .",
    "i can not wait for this trip !",
    "my 3 kids are so noisy today , sorry .",
    "it rained all day last monday , you know .",
    "i grew up in the south of france .",
    "my brother is learning italian .",
    "everything is so expensive these days .",
    "i have been awake since 05:00 .",
    "did you watch the game on sunday ?",
    "sorry , could you repeat that ?",
    "hmm , let me think .",
    "you have been very helpful so far .",
    "what is your name ?",
    "my dog just turned 4 .",
    "good morning to you too !",
)
REPLIES = (
    "okay .",
    "sure , anything else ?",
    "got it .",
    "done . what else can i do for you ?",
    "no problem , i have updated that .",
    "all right , let me check .",
    "noted . shall i go ahead ?",
    "",
)


def slot_names(slot: Slot) -> list[str]:
    """List what a user might call a slot."""
    names = corpus_vocabulary().slot_names.get(slot.words, [slot.words])
    return [name.replace("DOMAIN", slot.domain) for name in names]


def units(slot: Slot) -> list[str]:
    """List the plural words for what a slot counts, such as "nights"."""
    known = corpus_vocabulary().units
    found = [unit for word in slot.words.split() for unit in known.get(word, [])]
    return [unit for unit in found if f"{unit}s" not in found]
