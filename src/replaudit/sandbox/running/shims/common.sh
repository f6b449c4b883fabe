# What the stand-ins share. They are shell scripts, as a study may have no Python, or no R.

note() {
  printf '%s\t%s\n' "$1" "$(printf '%s' "$2" | tr '\n' ' ')" >> "$REPLAUDIT_TRACE/$REPLAUDIT_RUN.notes"
}

# Run a program, and note a failure that the study's own script may overlook.
watched() {
  name=$1
  shift
  "$@"
  status=$?
  [ "$status" -eq 0 ] || note failed "$name"
  return "$status"
}

traced_r() { watched "$1" "$REPLAUDIT_RSCRIPT" $REPLAUDIT_R_OPTIONS "$REPLAUDIT_LAUNCH_R" "$@"; }

traced_python() { watched "$1" "$REPLAUDIT_PYTHON" "$REPLAUDIT_LAUNCH_PYTHON" "$@"; }

# Save the standard input as an R script, and print its path.
saved() {
  file=$(mktemp -d)/inline.R
  cat > "$file"
  printf '%s' "$file"
}
