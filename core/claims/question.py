"""What the question contributes: what it asks, and what it says about the asker."""

from functools import cached_property

import regex

from upheld.core.claims.grammar import QUESTION_WORDS, as_statement, has_verb, subject_of
from upheld.core.language import LEXICON
from upheld.core.quantities import Quantity, read_quantities
from upheld.core.text.markup import plain
from upheld.core.text.ranges import Range
from upheld.core.text.sentences import split_sentences
from upheld.core.text.words import is_negation, read_terms, read_words

_LONGEST_READ = 300
_FIRST_PERSON = regex.compile(r"(?i)\b(?:I|we|my|our)\b")
_NOT_A_FACT = regex.compile(
    r"(?i)\b(?:heard|read|told|says?|said|think|thought|believe|wonder(?:ing)?|know|whether|wish|used to|assume"
    r"|tell me)\b"
)
_LEADING_CLAUSE = regex.compile(
    r"(?i)(?:(?:as|since|if|because|given|being) |I\b|we\b|my |our )[^?]{3,200}?(?:[,;:]| [-–—]) "
)
_TRAILING_CLAUSE = regex.compile(r"(?i)\b(?:(?:if|since|because|as|now that) (?:I|we|my|our)\b|as an? )[^?]+")
_GUESSES = regex.compile(r"(?i)(?:is|are|was|were) (?:the|your|it|its) (?!.*\b(?:I|we|my|our|if|for|at|on)\b)")
_OWNED = regex.compile(rf"(?i)\b(?:my|our) (?:[\w-]+ ){{1,3}}?{LEXICON.source('groups')}\b")
_DOUBT = regex.compile(r"(?i)(?:\bnot|n['’]t|\bno longer|\bonly|\bjust for|\boutside|\bhave to be)\b[^,;.?]*")


class Question:
    def __init__(self, text: str | None, earlier_reply: str = "") -> None:
        self.written = text
        self.text = plain(text or "")
        # Only the last turn of a conversation is being answered; the earlier ones tell the situation.
        turns = [plain(turn) for turn in (text or "").split("\n\n") if turn.strip()] or [""]
        self._sentences = [part.of(turn) for turn in turns for part in split_sentences(turn, Range(0, len(turn)))]
        self._latest = self._sentences[-len(split_sentences(turns[-1], Range(0, len(turns[-1])))) :]
        self.earlier_subject = subject_of(plain(earlier_reply[:_LONGEST_READ]))
        """What the assistant last spoke of, which a pronoun may refer to."""

    @cached_property
    def terms(self) -> dict[str, str]:
        return read_terms(self.text)

    @cached_property
    def figures(self) -> list[Quantity]:
        return read_quantities(self.text)

    @cached_property
    def guess(self) -> Quantity | None:
        """The figure that the asker wants confirmed, as in "Is the fee $50?"."""
        figures = read_quantities(self.asked) if _GUESSES.match(self.asked) else []
        return next((one for one in figures if one.end == len(self.asked) - 1), None)

    @cached_property
    def asked(self) -> str:
        """The last thing asked, or nothing where that is too long to read a claim with."""
        questions = [sentence for sentence in self._latest if _is_question(sentence)] or self._latest
        return questions[-1].rstrip("?？. ") + "?" if questions and len(questions[-1]) <= _LONGEST_READ else ""

    def answered(self, *, affirmed: bool) -> str | None:
        """What "Yes", or "No", would claim. Of several questions, it answers the first that it can."""
        asked = (one for one in self._latest if _is_question(one) and len(one) <= _LONGEST_READ)
        return next(filter(None, (as_statement(one, affirmed=affirmed) for one in asked)), None)

    @cached_property
    def situation(self) -> str:
        """What the asker states about their own case. Mentioning or denying a condition is not stating it."""
        stated = []
        for sentence in self._sentences:
            if not _is_question(sentence):
                # Beside a question, a whole sentence sets the scene; alone, it is a request or a search.
                sets_the_scene = len(self._sentences) > 1 and has_verb(sentence) and self.asked[:-1] not in sentence
                stated += [sentence] if sets_the_scene or _FIRST_PERSON.search(sentence) else []
            elif clause := _LEADING_CLAUSE.match(sentence) or _TRAILING_CLAUSE.search(sentence):
                stated.append(clause[0])
        facts = [part.strip(",;:.-–— ") for part in stated if not _NOT_A_FACT.search(part)]
        return "; ".join(facts)[:_LONGEST_READ]

    @cached_property
    def asserted_terms(self) -> frozenset[str]:
        clauses = regex.split(r"[,;]| but | and ", self.situation)
        affirmed = [
            clause
            for clause in clauses
            if not any(is_negation(word) or word.lower == "outside" for word in read_words(clause))
        ]
        # "Can I get a refund on my annual plan?" also says which plan the asker has.
        owned = [match[0] for match in _OWNED.finditer(self.text)]
        return frozenset(read_terms(" ".join(affirmed + owned)))

    @cached_property
    def doubted_terms(self) -> frozenset[str]:
        """What the asker denies of their own case, or asks the reach of."""
        return (
            frozenset(term for match in _DOUBT.finditer(self.text) for term in read_terms(match[0]))
            - self.asserted_terms
        )


def _is_question(sentence: str) -> bool:
    first = next((word.lower for word in read_words(sentence)), "")
    return (
        sentence.endswith(("?", "？"))
        or first in QUESTION_WORDS - {"when"}
        or first in ("is", "are", "am", "can", "could", "do", "does", "did", "will", "would", "should")
    )
