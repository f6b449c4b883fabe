"""How much is spent on pictures. One that lies beyond a limit is listed without a preview."""

MOST_PICTURE_BYTES = 200 * 2**20
MOST_VECTOR_BYTES = 20 * 2**20
MOST_SVG_PREVIEW_BYTES = 5 * 2**20
MOST_PIXELS = 120_000_000
MOST_COMPARED_PAGES = 20
MOST_MEMORY_BYTES = 3 * 2**30
# Of the processor's time, so that a busy machine gives the same report.
MOST_SECONDS_EACH = 4
MOST_SECONDS = 30
# The files that are searched for a figure whose file the paper does not name.
MOST_CANDIDATES = 600
