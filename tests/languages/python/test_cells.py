import pytest

from replaudit.languages.python import cells

CELLS = {
    "x = 1\nx  # é": "x = 1\ndisplay(x)  # é",
    "'é', f(\n 2)": "display(('é', f(\n 2)))",
    "plot(x);": "plot(x);",
    "%%time\nm.fit(X)": "\ndisplay(m.fit(X))",
    "%%capture\nm.fit(X)": "\nm.fit(X)",
    "%time m = fit(X)": "m = fit(X)",
    "if a:\n    !ls \\\n -l": "if a:\n    get_ipython().system('ls   -l')\n",
    "n = !ls": "n = get_ipython().getoutput('ls')",
    "%matplotlib inline": "get_ipython().run_line_magic('matplotlib', 'inline')",
    "pip install a": "get_ipython().run_line_magic('pip', 'install a')",
    "%%bash\nls": "get_ipython().run_cell_magic('bash', '', 'ls\\n')\n",
    "a = (1\n% 2)\nb = '''\n!x\n'''": "a = (1\n% 2)\nb = '''\n!x\n'''",
    "  a = 1\n  b = 2": "a = 1\nb = 2",
    "fit?": "pass",
    "a = (\nb": "exec('a = (\\nb')\n",
    "": "",
    "x += 1": "x += 1",
    "%time": "pass",
    "print 'a'\nx": "print 'a'\ndisplay(x)",
    "def f(:\n  pass": "exec('def f(:\\n  pass')\n",
    "a = 1 \\\n% 2": "a = 1 \\\n% 2",
    '"""Its (text\n\nfit?\n"""\n!ls': '"""Its (text\n\nfit?\n"""\nget_ipython().system(\'ls\')',
}


@pytest.mark.parametrize(("cell", "plain"), CELLS.items())
def test_a_cell_becomes_plain_python(cell, plain):
    assert cells.plain(cell.split("\n")) == plain.split("\n")
