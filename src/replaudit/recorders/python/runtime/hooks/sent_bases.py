"""The bases of a call that is sent to a worker.

Each is a record of the arguments, by position and by name. What it holds itself is the function's.
"""

from __future__ import annotations

from typing import Any, Callable

from ...choices import ratings
from ...choices.basis import NONE, Basis, united
from .call_bases import CallBasis, RunningCall
from .expression_bases import CONSTANT, Variable

_SENDERS_OWN = ("func", "iterable")


def of_all(sender: RunningCall | None) -> Basis:
    """Where the arguments are not known apart, each rests on all that the sender was given."""
    return sender.call.given().flat if sender and ratings.exist else NONE


def of_following(sender: RunningCall | None, task: Any = None) -> Basis:
    """The sender was given the function and then its arguments, as `submit` and `map` are."""
    if not (sender and ratings.exist) or not sender.call.keywords.keys().isdisjoint(_SENDERS_OWN):
        return of_all(sender)
    return sender.call.as_record(skipped=1)


def of_packed(sender: RunningCall | None, task: Any) -> Basis:
    """The sender was given the arguments in a tuple, as `starmap` and `apply` are."""
    if not (sender and ratings.exist) or len(sender.call.arguments) != 2 or sender.call.keywords:
        return of_all(sender)
    function, packed = (each.basis() for each in sender.call.arguments)
    return united([function.flat, packed if packed.unpacked(len(task[1])) else packed.flat])


def of_task(sender: RunningCall | None, task: Any) -> Basis:
    """joblib's tasks are made by calls of their own."""
    own = ratings.of_tasks.get(task)
    return of_all(sender) if own is None else own


def perform(
    sent: Basis, hook: Callable[..., Any], function: Any, args: Any, kwargs: dict[str, Any]
) -> tuple[Any, Basis]:
    """Make the call in the worker, and give its result with the basis of that."""
    arguments = [_holding(sent.part(at)) for at in range(len(args))]
    keywords: Any = {name: _holding(sent.part(name)) for name in kwargs}
    call = CallBasis("job", _holding(sent.own), arguments, keywords, CONSTANT)
    result = call.after_operation(call.before_operation(hook, function, *args, **kwargs)())
    return result, call.made


def _holding(basis: Basis) -> Variable:
    variable = Variable()
    variable.add(NONE if basis == NONE else basis)
    return variable
