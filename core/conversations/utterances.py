"""What people type: tidied, and sorted into questions and messages that need no query. The model judges the rest."""

import re

from core.errors import BadInput
from core.spaces.spec import MAX_QUESTION_LENGTH
from core.words import words

SHARED = "Shared a file"  # Stands for the question. It names no file, since managers read private questions.

_THANKS = re.compile(
    r"((thanks?|thank you|thx|ty|cheers|merci|danke|gracias|grazie|obrigad[oa]|bedankt|tack|спасибо"
    r"|谢 谢|あ り が と う( ご ざ い ま す)?|many|vielen dank|muchas|beaucoup|schon|mille|a lot|a bunch|so much"
    r"|very much|again|askwell"
    r"|bot|for (that|this|the help|your help)|(that s|that is|this is|very|really|super) (helpful|useful|great|it)"
    r"|that helps|(exactly|just) what i (needed|wanted)|great|perfect|parfait|perfecto|awesome|amazing|excellent|nice"
    r"|cool|wow|lol|neat|brilliant|interesting|got it|i see|makes sense|looks (good|right)|good (job|bot)|well done"
    r"|ok|okay|bye|never ?mind)( |$))*"
)
_GREETING = re.compile(
    r"((hi|hello|hey|hiya|yo|help|start|there|askwell|good (morning|afternoon|evening)|bonjour|salut|hallo|hola|ciao"
    r"|ola|привет|你 好|こ ん に ち は)( |$))*"
)
_EMOJI = re.compile(r":[\w+'-]+:")


def tidy_question(text: str) -> str:
    """The question as it can be stored. Raises if it is empty or too long."""
    question = text.replace("\0", "").encode(errors="replace").decode().strip()
    if not question:
        raise BadInput("The question is empty.")
    if len(question) > MAX_QUESTION_LENGTH:
        raise BadInput(f"That is {len(question):,} characters. Keep a question within {MAX_QUESTION_LENGTH:,}.")
    return question


def is_thanks(text: str) -> bool:
    """Whether the whole message is thanks or approval, such as "great, thanks!" or a thumbs-up."""
    text = text.replace("+1", "👍")
    return bool(text) and "?" not in text and bool(_THANKS.fullmatch(_plain_words(text)))


def is_stop(text: str) -> bool:
    """Whether the whole message is the word that does what the Stop button does."""
    return _plain_words(text) in ("stop", "cancel")


def is_greeting(text: str) -> bool:
    """Whether the message has no words but a greeting. A bare mention counts as one."""
    return bool(_GREETING.fullmatch(_plain_words(text)))


def _plain_words(text: str) -> str:
    """The words alone: "Hello :wave:!" becomes "hello"."""
    return " ".join(words(_EMOJI.sub(" ", text)))
