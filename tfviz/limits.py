"""The sizes past which input is refused, each well above real use."""

MEBIBYTE = 1 << 20
GIBIBYTE = 1 << 30

MODEL_FILE_BYTES = 2 * GIBIBYTE  # Protobuf itself stops here.
UNPACKED_BYTES = 4 * GIBIBYTE
NODES = 500_000  # Counted with every call opened in place.
NESTING = 64  # Calls, branches and loops inside one another.
TENSORS = 10 * NODES
FEED_BYTES = GIBIBYTE

DEFAULT_RECORDING_BYTES = 2 * GIBIBYTE

LITERAL_CHARACTERS = 4 * MEBIBYTE  # Typed or pasted; a file can hold more.
TEXT_FEED_BYTES = 256 * MEBIBYTE  # A table or JSON file.
FEED_RANK = 32
PICTURE_PIXELS = 80_000_000
STEPS = 2_000_000  # In one recording.
