# Draws that a package makes in compiled code. They pass no hook, and show only in R's generator.

# Packages take a few numbers for a port or an id, which no result rests on.
most_idle_draws <- 10L
twister_words <- 624L

# Called as something is printed or written, which may then differ from run to run.
note_compiled_draws <- function(place) {
  if (state$seeded || state$has_drawn) {
    return()
  }
  # The second number is how far the Mersenne Twister is through its words. It starts at their end.
  used <- (random_state()[2L] %||% 0L) %% twister_words
  if (used > most_idle_draws) {
    state$has_drawn <- TRUE
    emit("draw", list("function" = "compiled code", seeded = FALSE), place = place)
  }
}
