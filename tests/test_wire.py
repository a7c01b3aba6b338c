"""Whatever a worker sends, the grader either refuses it or can judge it."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from msgspec.msgpack import Ext

from linreg_kit import wire
from linreg_kit.checks.compare import difference
from linreg_kit.checks.diagnose import diagnose
from linreg_kit.checks.failure import Reason
from linreg_kit.checks.observe import Outcome
from linreg_kit.checks.trial import Trial
from linreg_kit.checks.values import LONG_TABLE, Table, plain, with_lists
from linreg_kit.release.literals import rounded
from linreg_kit.supervisor.replies import Censor

ANSWER = wire.Answer()
SHAPES = array_shapes(min_dims=0, max_dims=3, min_side=0, max_side=3)
ARRAYS = arrays(st.sampled_from([float, np.int64, bool]), SHAPES)
COLUMNS = st.builds(np.ones, st.sampled_from([101, 102, (101, 2), (101, 1, 1)]))
LEAVES = st.one_of(
    st.none(),
    st.booleans(),
    st.floats(),
    st.integers(-(2**63), 2**63),
    st.text(max_size=5),
    st.binary(max_size=5),
    ARRAYS,
    st.builds(Table, st.lists(COLUMNS | ARRAYS | st.floats(), max_size=3)),
    st.builds(Ext, st.integers(-2, 5), st.binary(max_size=24)),
)
VALUES = st.recursive(
    LEAVES,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner, max_size=2)
    ),
)
WORDS = st.sampled_from(["TypeError", "NotImplementedError", "cell 1", "{}"]) | st.text(max_size=9)
LINES = st.fixed_dictionaries({"file": WORDS, "number": st.integers(-2, 9), "code": st.text()})
ERRORS = st.fixed_dictionaries(
    {
        "reason": st.sampled_from([reason.value for reason in Reason]),
        **dict.fromkeys(["exception", "family", "message", "missing"], WORDS),
        "lines": st.lists(LINES, max_size=3),
        "limit": st.floats(),
    }
)
REPLIES = st.fixed_dictionaries(
    {"value": VALUES},
    optional={
        "error": ERRORS,
        "changed": st.lists(st.integers(-9, 9)),
        "reads": st.dictionaries(st.text(), st.sampled_from(["data", "missing", "number"])),
        "trace": st.lists(st.text(), max_size=3),
        "banned": st.sampled_from(["sklearn", "x"]),
    },
)


@given(ARRAYS)
def test_an_array_arrives_as_it_left(array):
    np.testing.assert_array_equal(wire.decode(wire.encode([array]), list)[0], array, strict=True)


@given(st.data())
def test_a_damaged_message_is_refused_or_well_typed(data):
    message = bytearray(wire.encode(data.draw(REPLIES)))
    message[data.draw(st.integers(0, len(message) - 1))] = data.draw(st.integers(0, 255))
    try:
        outcome = wire.decode(bytes(message), Outcome)
    except wire.BadMessage:
        return
    assert all(type(position) is int for position in outcome.changed)
    assert outcome.error is None or type(outcome.error.message) is str


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@given(reply=REPLIES, question=st.integers(0, 5), sealed=st.booleans())
def test_any_reply_that_decodes_is_judged_wrong_and_explained(suite, reply, question, sealed):
    spec, censor = suite[question].question.spec, Censor([wire.Cell(1, "x = 1")], {})
    if sealed:
        censor.seal()
    try:
        outcome = censor.outcome(wire.decode(wire.encode(reply), Outcome), spec.examples[0], ANSWER)
    except wire.BadMessage:
        return
    trials = [
        Trial(example, outcome, difference(outcome.value, example.expected, spec.tolerance))
        for example in spec.examples
    ]
    assert spec.name in str(diagnose(spec, trials))


def test_nesting_deeper_than_the_stack_is_refused():
    with pytest.raises(wire.BadMessage):
        wire.decode(b"\x81\xa5value" + b"\x91" * 10**6 + b"\x00", Outcome)


ENTRIES = (
    st.floats(allow_nan=False)
    | st.booleans()
    | st.none()
    | st.sampled_from([[1.0, 2], []])
    | ARRAYS
)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@given(row=st.lists(ENTRIES, max_size=3), odd=st.none() | st.lists(ENTRIES, max_size=3))
def test_a_long_table_reduces_as_its_rows_do(row, odd):
    table = [row] * LONG_TABLE + [row if odd is None else odd]
    sent = wire.decode(wire.encode([plain(table)]), list)[0]
    whole, one_by_one = with_lists(plain(sent, str)), [plain(each) for each in table]
    assert repr(rounded(whole, 15, noise=0)) == repr(rounded(one_by_one, 15, noise=0))
