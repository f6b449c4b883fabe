"""Which parts of the data editors' template a README has, as far as its words tell."""

from collections.abc import Mapping, Sequence
from typing import get_args

from replaudit.evidence.checklist.package import ending
from replaudit.evidence.checklist.readme_text import Passage
from replaudit.result.checklist import Mention, Readme, ReadmePart, Topic
from replaudit.study.source.file_use import names_in
from replaudit.study.source.script import language_of
from replaudit.words.lists import pattern, spelt


def readme(files: Sequence[str], texts: Mapping[str, Sequence[Passage]]) -> Readme | None:
    if not files:
        return None
    parts = (_part(topic, texts) for topic in get_args(Topic))
    return Readme(
        files=tuple(files),
        unread=tuple(file for file, passages in texts.items() if not passages),
        parts=tuple(parts) if any(texts.values()) else (),
    )


def _part(topic: Topic, texts: Mapping[str, Sequence[Passage]]) -> ReadmePart:
    if found := _found(topic, texts):
        return ReadmePart(topic=topic, found=found)
    hint = pattern(f"{topic.replace('-', '_')}_hint")
    hints = (
        _line_of(passage, touched.start())
        for passages in texts.values()
        for passage in passages[_has_title(passages) and passages[0].is_heading :]
        if (touched := hint.search(passage.words))
    )
    return ReadmePart(topic=topic, perhaps=next(hints, None))


def _found(topic: Topic, texts: Mapping[str, Sequence[Passage]]) -> Mention | None:
    name = topic.replace("-", "_")
    heading, sentence = pattern(f"{name}_heading"), pattern(f"{name}_sentence")
    for passages in texts.values():
        for passage in passages[1:] if _has_title(passages) else passages:
            if passage.is_heading and heading.search(passage.words):
                return passage.place()
        for passage in passages:
            found = sentence.search(passage.words)
            if found and (topic != "exhibits" or _names_code(passage, passages)):
                return _line_of(passage, found.start())
    return None


def _has_title(passages: Sequence[Passage]) -> bool:
    """The words of a paper's title, such as "order" or "environment", head no part."""
    return bool(passages) and len(passages[0].words.split()) > 4


def _names_code(passage: Passage, passages: Sequence[Passage]) -> bool:
    """An exhibit is listed if its code is named with it."""
    near = [passage, *filter(None, [passage.lead])]
    near += [each for each in passages if passage.is_heading and each.section == passage.section]
    names = (name for each in near for name in names_in(each.text))
    return any(language_of(name) for name in names if ending(name))


def _line_of(passage: Passage, offset: int) -> Mention:
    for place, text in passage.lines:
        if (offset := offset - len(spelt(text)) - 1) < 0:
            return place
    return passage.place()
