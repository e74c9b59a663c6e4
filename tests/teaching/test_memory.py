"""Which clicked points the Playground remembers."""

from simlab.teaching import memory
from simlab.teaching.points import Points
from simlab.teaching.settings import Settings

DRAWING = Settings(data="own", points=Points().added(1, 1, 0).added(-1, 0, 2), learner="jsl")


def test_other_data_keeps_the_drawing_and_nothing_else():
    kept = memory.remembered(DRAWING, Settings(data="rings"))
    assert kept == Settings(data="rings", points=DRAWING.points)


def test_a_newer_drawing_replaces_it_even_if_it_is_empty():
    cleared = Settings(data="own", points=Points())
    assert memory.remembered(DRAWING, cleared) == cleared


def test_the_browsers_copy_reads_back():
    assert memory.from_text(memory.as_text(DRAWING)) == DRAWING
    assert memory.from_text("points=%3F&&=x") == Settings()
