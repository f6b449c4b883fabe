"""How much is read. Whatever lies beyond a limit is reported, and the audit goes on."""

MAX_FILES = 5_000
MAX_FILE_BYTES = 64 * 2**20
MAX_TOTAL_BYTES = 256 * 2**20
MAX_UNPACKED_BYTES = 256 * 2**20
MAX_CELLS = 5_000_000
MAX_LINES = 200_000
