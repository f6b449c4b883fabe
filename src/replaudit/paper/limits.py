"""How much of a document is read. All of it lies well above what papers bring."""

MOST_BYTES = 200 * 2**20
MOST_TEXT_BYTES = 30 * 2**20
MOST_PAGES = 1000
MOST_PAGE_CHARACTERS = 50_000
MOST_CELLS = 50_000
MOST_COLUMNS = 200
MOST_NESTING = 50
MOST_INPUTS = 1000
