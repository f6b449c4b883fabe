"""What every other part needs: the trace's writer, the study's place, and kinds of data."""
