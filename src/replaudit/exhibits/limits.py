"""How much is read. Whatever lies beyond a limit is reported, and the audit goes on."""

# A paper or a report. These lie well above what papers bring.
MOST_DOCUMENT_BYTES = 200 * 2**20
MOST_TEXT_BYTES = 30 * 2**20
MOST_PAGES = 1000
MOST_PAGE_CHARACTERS = 50_000
MOST_CELLS = 50_000
MOST_COLUMNS = 200
MOST_NESTING = 50
MOST_INPUTS = 1000
MOST_MACRO_TOKENS = 500_000

# The outputs.
MOST_FILES = 5_000
MOST_FILE_BYTES = 64 * 2**20
MOST_TOTAL_BYTES = 256 * 2**20
MOST_WORKBOOK_BYTES = 256 * 2**20
MOST_WORKBOOK_CELLS = 5_000_000
MOST_LINES = 200_000
MOST_PRINTED_BYTES = 4 * 2**20
# So many shipped data files of this size, side by side, are the raw data of as many subjects.
FEWEST_RAW_FILES = 100
FEWEST_RAW_BYTES = 16 * 2**10
