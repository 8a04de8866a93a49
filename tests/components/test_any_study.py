"""Whatever a link or a control says, the workbench answers or refuses in words."""

from hypothesis import given, settings
from hypothesis import strategies as st

from leastwise import InputError
from leastwise.components.figures.parts import to_json
from leastwise.components.protocol import Effort, Request
from leastwise.components.workbench.edits import EDITS
from leastwise.components.workbench.page import respond
from leastwise.components.workbench.tabs import TABS
from leastwise.study.link import encode
from tests.studies import numbers, sample_studies, studies, words

leaves = st.one_of(st.none(), st.booleans(), st.integers(-2, 12), numbers, words)
values = st.recursive(leaves, lambda inner: st.lists(inner, max_size=4), max_leaves=8)
tabs = st.sampled_from([None, *(name for name in TABS if name != "find")])


def answers_or_refuses(**request):
    try:
        reply = respond(Request.check(request))
    except InputError as error:
        return bool(str(error))
    return bool(to_json(reply)) and "plot" in reply.figures and bool(reply.panels["results"])


@settings(max_examples=150)
@given(studies(), tabs)
def test_any_study(study, tab):
    assert answers_or_refuses(link=encode(study), effort=Effort.FULL, memo={"tab": tab})


@settings(max_examples=300)
@given(sample_studies(), st.lists(st.tuples(st.sampled_from([*EDITS, "example", "reading"]), values), max_size=4), tabs)
def test_any_edits(study, edits, tab):
    assert answers_or_refuses(link=encode(study), edits=edits, memo={"tab": tab})
