from types import SimpleNamespace

from replaudit.exhibits.figures.chunk_plots import ChunkPlots

CAPTIONS = ["Yield by soil type", "Rainfall", "Yield by soil type"]


def lines_of(folder, captions, paper):
    source = "".join(f'```{{r, fig.cap="{each}"}}\nplot(1)\n```\n' for each in CAPTIONS)
    (folder / "paper.Rmd").write_text(source)
    study = SimpleNamespace(root=folder, code=["paper.Rmd"], reached={"paper.Rmd"})
    plots = ChunkPlots(study).of_captions(captions, paper)
    return {at: plot.place.line for at, plot in plots.items()}


def test_short_and_repeated_captions_tie_nothing_in_another_document(tmp_path):
    assert lines_of(tmp_path, CAPTIONS, "talk.pdf") == {}


def test_a_caption_that_more_chunks_have_than_figures_ties_nothing(tmp_path):
    assert lines_of(tmp_path, CAPTIONS[:2], "paper.pdf") == {1: 4}


def test_short_and_repeated_captions_are_tied_in_order_in_the_paper_s_own_source(tmp_path):
    assert lines_of(tmp_path, CAPTIONS, "paper.pdf") == {0: 1, 1: 4, 2: 7}


def test_a_page_s_number_may_run_on_from_a_caption(tmp_path):
    captions = [*CAPTIONS[:2], f"{CAPTIONS[2]} 38"]
    assert lines_of(tmp_path, captions, "paper.pdf") == {0: 1, 1: 4, 2: 7}
