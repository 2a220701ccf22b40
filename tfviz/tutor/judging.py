"""Compares what the learner says or has done with the run."""

import html
import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from tfviz.graph.nodes import shape_text
from tfviz.player.player import Player
from tfviz.tutor.faults import LessonError, located
from tfviz.tutor.jobs import Job
from tfviz.tutor.lesson import ChoiceQuestion, ClickQuestion, Question, Task, ValueQuestion
from tfviz.tutor.naming import item_named
from tfviz.tutor.prose import Prose
from tfviz.tutor.readings import numbers, say

_ROUNDING = 0.005  # Three significant digits are enough.
_NEAR = 0.05
_DECIMAL_COMMA = re.compile(r"\s*[+\-−]?\d+,\d+\s*")


class Verdict(NamedTuple):
    right: bool
    reason: str = ""  # As HTML.


class Answer(NamedTuple):
    given: str  # As the learner would give it: a literal, a choice's index or a card's id.
    words: str  # As HTML.


def judge(player: Player, question: Question, given: str) -> Job[Verdict]:
    match question:
        case ValueQuestion():
            return (yield from _judge_value(player, question, given))
        case ChoiceQuestion():
            choice = question.choices[int(given)]
            holds, _ = yield from choice.when.test(player)
            return Verdict(holds, (yield from _words(player, choice.reason)))
        case ClickQuestion():
            if (yield from question.condition.test(player, given)).holds:
                return Verdict(True)
            for mistake in question.mistakes:
                with located(mistake.reason.line):
                    if item_named(player, mistake.answer) == given:
                        return Verdict(False, (yield from _words(player, mistake.reason)))
            return Verdict(False, (yield from _words(player, question.otherwise)))


def right_answers(player: Player, question: Question) -> Job[list[Answer]]:
    """Never empty."""
    if isinstance(question, ValueQuestion):
        summary = yield from question.answer.read(player)
        exact = str(question.answer.entries(summary).tolist())
        return [Answer(exact, f"<b>{html.escape(say(summary))}</b>")]
    found = []
    for given in possible_answers(player, question):
        if (yield from judge(player, question, given)).right:
            if isinstance(question, ChoiceQuestion):
                words = yield from _words(player, question.choices[int(given)].text)
            else:
                words = html.escape(player.view.folding.items[given].label)
            found.append(Answer(given, f"<b>{words}</b>"))
    if not found:
        raise LessonError("No answer to this question is right in the run.", question.prompt.line)
    return found


def possible_answers(player: Player, question: Question) -> Iterable[str]:
    """Of a question that takes a value: the wrong ones that its author foresaw."""
    match question:
        case ValueQuestion():
            return [mistake.answer for mistake in question.mistakes]
        case ChoiceQuestion():
            return map(str, range(len(question.choices)))
        case ClickQuestion():
            opened = player.view.opened
            cards = player.view.folding.visible(opened)
            return [item.id for item in cards if item.node and item.id not in opened]


def judge_task(player: Player, task: Task) -> Job[Verdict]:
    for check in task.checks:
        holds, seen = yield from check.condition.test(player)
        if not holds:
            reason = (yield from _words(player, check.reason)) if check.reason else ""
            return Verdict(False, f"{html.escape(seen)} {reason}".strip())
    return Verdict(True)


def typed_value(given: str, size: int = 0) -> np.ndarray:
    """Where one number is wanted, `7,5` can only mean seven and a half."""
    comma = size == 1 and _DECIMAL_COMMA.fullmatch(given)
    return numbers(given.replace(",", ".") if comma else given, "Your answer")


def _judge_value(player: Player, question: ValueQuestion, given: str) -> Job[Verdict]:
    expected = question.answer.entries((yield from question.answer.read(player)))
    value = typed_value(given, expected.size)
    if _same(value, expected, _ROUNDING):
        return Verdict(True)
    for mistake in question.mistakes:
        if _same(value, typed_value(mistake.answer), _ROUNDING):
            return Verdict(False, (yield from _words(player, mistake.reason)))
    otherwise = yield from _words(player, question.otherwise)
    return Verdict(False, f"{_difference(value, expected)} {otherwise}".strip())


def _same(given: np.ndarray, expected: np.ndarray, tolerance: float) -> bool:
    """Brackets may be left out, or be too many around one row; they may not regroup a table."""
    given, expected = given.squeeze(), expected.squeeze()
    if given.size != expected.size or (given.ndim > 1 and given.shape != expected.shape):
        return False
    whole = tolerance == _ROUNDING and np.array_equal(expected, expected.round())
    relative = 0 if whole else tolerance
    return bool(np.allclose(given.ravel(), expected.ravel(), relative, 1e-5, equal_nan=True))


def _difference(given: np.ndarray, expected: np.ndarray) -> str:
    if given.size != expected.size:
        wanted = "one number" if expected.size == 1 else f"{expected.size} numbers"
        return f"The answer is {wanted}, and you gave {given.size}."
    if given.squeeze().ndim > 1 and given.shape != expected.shape:
        return f"The answer has shape {shape_text(expected.shape)}."
    if _same(-given, expected, _ROUNDING):
        return "Only the sign is off."
    return "That is close." if _same(given, expected, _NEAR) else ""


def _words(player: Player, prose: Prose) -> Job[str]:
    return (yield from prose.show(player, inline=True)).html
