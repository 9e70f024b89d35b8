from upheld.core.text.ranges import Range
from upheld.core.text.sentences import split_sentences


def test_text_without_spaces_is_split_at_its_full_stops_and_nowhere_else():
    sentences = ["这家书店每天接待3.5万位顾客。", "好。", "こんにちは世界の皆さん！", "退款需要五个工作日吗？"] * 50
    text = "".join(sentences)
    assert [place.of(text) for place in split_sentences(text, Range(0, len(text)))] == sentences
