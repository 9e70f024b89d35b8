"""Just enough English grammar to make a sentence stand alone."""

import regex

from upheld.core.language import LEXICON
from upheld.core.text.words import Word, read_words, stem

AUXILIARIES = LEXICON.words("auxiliaries")
DETERMINERS = LEXICON.words("determiners")
PREPOSITIONS = LEXICON.words("prepositions")
PRONOUNS = LEXICON.words("pronouns")
QUESTION_WORDS = LEXICON.words("question_words")
ANAPHORS = LEXICON.words("anaphors")
_VERBS = frozenset(map(stem, LEXICON.words("verbs")))
_PUNCTUATION = regex.compile(r"[,:;(\"“]")
_LEADING_PRONOUN = regex.compile(
    r"(?i)(?:(?P<subject>it|they|he|she)(?:['’](?P<short>s|re))?|(?P<owner>its|their|his|her))\b"
    # "It is important to…" and "It takes an hour to…" refer to nothing.
    r"(?!['’]| (?:(?:is|was|can be|may be) )?(?:\w+ )?"
    r"(?<!\b(?:used|designed|located|open|known|due|close|going|able|said|set|has|have|needs?|tends?|go|goes) )"
    r"(?:to|that)\b| takes .{1,30} to )"
)
_OTHER_THING = regex.compile(
    r"[,;:]| \p{Lu}\p{Ll}| (?:the|your|our|their|its|his|her|him|them|it|that|what)\b"
    r"| (?<!\b(?:is|was|are|were) |\d[^ ]* (?:\w+ )?)an? "  # "is a plan" and "$5 a month" name nothing new
)
_PREDICATE = regex.compile(r"\p{Ll}+(?:ed|able|ible)|free|open|safe|valid|ready|possible|necessary")
_CLAUSE_BREAK = regex.compile(r"[,;:] (?:so |and |but )?| [-–—] |^(?i:so|and|but) ")
_FURTHER_QUESTION = regex.compile(
    rf"(?i)(?:,? (?:and|or)|,) (?:if so,? )?(?:{LEXICON.source('question_words')}|(?:do|does|can|will|should|is|are)"
    rf" {LEXICON.source('pronouns')})\b(?<!^(?:if|when|as|since|I|we|my|our)\b.*)"
)
_AS_ADDRESSED = {
    "i am": "you are",
    "i'm": "you are",
    "i've": "you have",
    "i": "you",
    "me": "you",
    "my": "your",
    "our": "your",
}
_ASKER = regex.compile(r"(?i)\b(?:I am|I['’]m|I['’]ve|I|me|my|our)\b(?!['’])")
_REFERRING = LEXICON.words("referring")
_CONTINUING = LEXICON.words("continuing")
_REFERS_WITHIN = 6
_SHORT_SENTENCE = 6
_COPULAS = ("is", "are", "was", "were")
_SHORT_SUBJECT, _LONGEST_SUBJECT = 3, 8
_LONGEST_FRAGMENT = 7


def is_auxiliary(word: Word) -> bool:
    return word.lower in AUXILIARIES or word.lower.endswith(("n't", "'re", "'ll", "'ve", "'m")) or word.lower == "it's"


def verb_position(text: str, words: list[Word]) -> int | None:
    """Where the first word that reads as a finite verb stands, after at least one other word."""
    for position, word in enumerate(words[1:], 1):
        before = words[position - 1].lower
        if is_auxiliary(word) and text[word.start].islower():
            return position
        if before in DETERMINERS or before in PREPOSITIONS or not text[word.start].islower():
            continue
        if word.term in _VERBS and not word.lower.endswith(("ing", "ion", "ions", "ment", "ments", "er", "ers")):
            follows = words[position + 1 : position + 2]
            agrees = _is_plural(word.lower) != _is_plural(before) or before in PRONOUNS
            # In "shipping costs are low", the verb is the next word.
            if follows and not is_auxiliary(follows[0]) and (agrees or not word.lower.startswith(word.term)):
                return position
        if word.lower.endswith("ed") and len(word.lower) > 4 and position + 1 < len(words):
            return position
    return None


def has_verb(text: str, within: int = 1_000) -> bool:
    words = read_words(text)
    position = verb_position(text, words)
    return position is not None and position <= within


def is_fragment(text: str) -> bool:
    """A few words with no verb, which say something only when read with a question or a lead-in."""
    words = read_words(text, _LONGEST_FRAGMENT + 1)
    return 0 < len(words) <= _LONGEST_FRAGMENT and verb_position(text, words) is None and not is_auxiliary(words[0])


def is_short(text: str) -> bool:
    return len(read_words(text, _SHORT_SENTENCE + 1)) <= _SHORT_SENTENCE


def leans_back(text: str) -> bool:
    """Whether it opens by referring to, or going on from, what was said before."""
    opening = [word.lower.partition("'")[0] for word in read_words(text, _REFERS_WITHIN)]
    return not _REFERRING.isdisjoint(opening) or not _CONTINUING.isdisjoint(opening[:1])


def _is_plural(word: str) -> bool:
    return word.endswith("s") and not word.endswith(("ss", "us", "is"))


def subject_of(text: str) -> str | None:
    """The opening noun phrase, where the sentence plainly starts with one."""
    words = read_words(text, _LONGEST_SUBJECT + 2)  # the verb, and the word that tells it from a noun
    position = verb_position(text, words)
    if position is None or position > _LONGEST_SUBJECT:
        return None
    first = words[0].lower
    if first.partition("'")[0] in PRONOUNS | PREPOSITIONS | QUESTION_WORDS | {"if", "its", "their", "his", "her"}:
        return None
    while position > 1 and (words[position - 1].lower in ("also", "now") or words[position - 1].lower.endswith("ly")):
        position -= 1
    subject = text[: words[position].start].strip()
    return None if _PUNCTUATION.search(subject) else subject


def sole_subject_of(text: str) -> str | None:
    """The subject, where the sentence names nothing else that a pronoun in the next one could mean."""
    subject = subject_of(text)
    if not subject or subject.lower() in _REFERRING:
        return None
    return None if _OTHER_THING.search(text, len(subject)) else subject


def opens_with_pronoun(text: str) -> bool:
    return bool(_LEADING_PRONOUN.match(text))


def resolve_pronoun(text: str, subject: str | None) -> str:
    """Puts an earlier sentence's subject in place of a leading pronoun that can refer to it."""
    pronoun = _LEADING_PRONOUN.match(text)
    if not pronoun or not subject:
        return text
    word = (pronoun["subject"] or pronoun["owner"]).lower()
    head = regex.split(r" (?:of|in|at|for|on|from|with) ", subject)[0]
    plural = " and " in head or _is_plural(head)
    named = head.split()[-1][0].isupper()
    if word in ("he", "she", "his", "her"):
        fits = named and not plural and not head.startswith("The ")
    else:
        fits = plural if word in ("they", "their") else named or not plural
    if not fits:
        return text
    ending = "'s" if pronoun["owner"] else {"s": " is", "re": " are"}.get(pronoun["short"], "")
    return subject + ending + text[pronoun.end() :]


def as_statement(question: str, *, affirmed: bool) -> str | None:
    """Turns "Are dogs allowed?" into "Dogs are (not) allowed"; None where yes or no does not answer the question."""
    question = question.rstrip("?？ ")
    question = _FURTHER_QUESTION.split(question)[0]
    for clause in (question, _CLAUSE_BREAK.split(question)[-1]):
        words = read_words(clause)
        if len(words) >= 3 and words[0].lower in AUXILIARIES and words[1].lower != "not":
            break
    else:
        return None
    auxiliary = words[0].lower
    position = _predicate_position(clause, words)
    if position is None:
        return None
    subject, predicate = clause[words[1].start : words[position].start].strip(), clause[words[position].start :]
    if subject.lower() in ("i", "we"):
        subject, auxiliary = "you", {"am": "are", "was": "were"}.get(auxiliary, auxiliary)
    elif subject.lower() == "you":
        subject = "we"
    verb = auxiliary if affirmed else "cannot" if auxiliary == "can" else f"{auxiliary} not"
    opening = question.removesuffix(clause)
    statement = ("" if _is_asking(opening) else opening) + f"{subject} {verb} {predicate}"
    statement = _ASKER.sub(lambda word: _AS_ADDRESSED[word[0].lower().replace("’", "'")], statement)
    return statement[0].upper() + statement[1:]


def _is_asking(text: str) -> bool:
    return text.lower().partition(" ")[0] in QUESTION_WORDS - {"when"}


def _predicate_position(question: str, words: list[Word]) -> int | None:
    """None where it would be a guess: a reader makes more of the question itself than of a garbled statement."""
    is_copula = words[0].lower in _COPULAS
    is_pointer = words[1].lower in ("this", "that")
    if words[1].lower in PRONOUNS and (not is_pointer or words[2].lower in DETERMINERS or len(words) == 3):
        return 2
    if start := next((at for at in range(2, len(words)) if _starts_predicate(question, words, at)), None):
        return start
    places = [at for at in range(2, len(words)) if words[at].lower in PREPOSITIONS - {"of"}]
    if places:
        return places[0] if is_copula and places[0] <= _SHORT_SUBJECT else None
    return len(words) - 1 if len(words) <= _SHORT_SUBJECT + 1 + is_copula else None


def _starts_predicate(text: str, words: list[Word], position: int) -> bool:
    word, before = words[position], words[position - 1].lower
    if before in DETERMINERS or before in PREPOSITIONS or not text[word.start].islower():
        return False
    if words[0].lower in _COPULAS:
        return word.lower in ("a", "an", "the") or bool(_PREDICATE.fullmatch(word.lower))
    return word.lower in ("have", "be", "been") or word.term in _VERBS
