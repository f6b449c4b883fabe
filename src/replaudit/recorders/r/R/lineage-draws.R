# Random draws, and how a choice of rows comes to depend on them.

emit_draw <- function(name, resample = NULL) {
  state$taint <- state$taint %||% state$stale$.Random.seed
  state$has_drawn <- TRUE
  id <- emit_sparingly(
    "draw",
    name,
    list("function" = name, seeded = state$seeded, resample = resample)
  )
  capsule_resample(id, resample)
  note_draws(id)
  # A fit that is waiting for its arguments did not make this draw.
  for (mark in find_marks("fitting")) {
    mark$random <- random_state()
  }
  id
}

resample_of <- function(picks, population, replace) {
  described <- list(
    size = length(picks),
    population = population,
    replace = isTRUE(as.logical(replace)),
    digest = digest_sequence(picks)
  )
  structure(described, picks = picks)
}

with_draws <- function(lineage, draws) {
  lineage$draws <- latest_draws(lineage$draws, draws)
  lineage
}

note_draws <- function(draws) {
  mark <- if (length(draws)) current_mark()
  if (!is.null(mark)) mark$draws <- latest_draws(mark$draws, draws)
}

# The draws that the running statement made, or met in the vectors that it names.
statement_draws <- function() {
  mark <- current_mark()
  if (is.null(mark)) {
    return(NULL)
  }
  statement <- mark$statement
  statement$variables <- statement$variables %||% row_variables(statement$code)
  named <- lapply(setdiff(statement$variables, assigned_name(statement$code)), function(name) {
    value <- settled_variable(name, mark$env)
    lineage <- if (is_column(value)) gethash(state$tags, value)
    if (!isTRUE(lineage$selected)) lineage
  })
  latest_draws(find_mark("pass_draw")$pass_draw, mark$draws, all_draws(named))
}

is_one <- function(code) identical(code, 1) || identical(code, 1L)

# A lone number has no lineage, so after its first few a statement's draws add nothing.
is_draw_to_record <- function(frame, caller) {
  statement <- current_mark()$statement
  if (!is.null(statement) && is_one(substitute(n, frame))) {
    statement$lone_draws <- (statement$lone_draws %||% 0L) + 1L
    if (statement$lone_draws > events_per_place) return(FALSE)
  }
  outside_models(frame, caller)
}

generator_hook <- function(name) {
  hook(when = is_draw_to_record, after = function(value, frame, seen) {
    lineage <- draws_only(emit_draw(name))
    if (length(value) < 2L) {
      return()
    }
    # A simulated outcome belongs to the rows of its parameters.
    parameters <- lapply(names(formals(sys.function(mark_of(frame)$depth)))[-1L], argument, frame)
    own <- Filter(function(x) length(x) == length(value) && is_label(tag_of(x)), parameters)
    summaries <- Filter(is_reduction, lapply(compact(parameters), tag_of))
    lineage <- merge_lineages(c(lapply(own, tag_of), summaries, list(lineage)))
    lineage <- as_drawn_afresh(lineage, length(value), if (is.null(dim(value))) value)
    set_tag(with_shuffled(value), lineage)
  })
}

note_pick <- function(value, frame, seen) {
  # Some packages pick a port or an id as they load, which no result rests on.
  if (!state$seeded && length(value) == 1L && is_loading()) {
    return()
  }
  id <- emit_draw("sample", resample_of(value, frame$n, frame$replace))
  state$pick <- list(positions = value, draw = id)
  set_tag(value, list(draws = id, positions = TRUE))
}

begin_sample <- function(frame) {
  traced_argument("x", frame)
  if (state$pinning) pin_population(frame)
}

note_sample <- function(value, frame, seen) {
  pick <- state$pick
  state$pick <- NULL
  x <- frame$x
  if (is.null(pick) || is.list(x) || length(x) == 1L && is.numeric(x) && x >= 1) {
    return()
  }
  lineage <- tag_of(x)
  if (!is_traced(lineage)) {
    positions <- is.numeric(x) && length(x) >= smallest_source && all(x %% 1 == 0)
    lineage <- list(positions = if (isTRUE(positions)) TRUE, draws = lineage$draws)
  }
  set_tag(value, take_rows(lineage, pick$positions, pick$draw))
}

# A hook for a splitter, whose many small draws are one pick of rows.
splitter_hook <- function(name, data, replace = FALSE) {
  hook(
    keeps = data,
    sealed = TRUE,
    after = function(value, frame, seen) {
      picks <- if (is.logical(value)) which(value) else unlist(value)
      id <- emit_draw(name, resample_of(picks, NROW(argument(data, frame)), replace))
      for (part in columns_of(value)) {
        set_tag(part, list(draws = id, positions = TRUE))
      }
    }
  )
}

random_state <- function() get0(".Random.seed", globalenv(), inherits = FALSE)

# A lone draw has no tag, so the variables that a loop makes of such draws are told from its code.
tag_drawn_variables <- function(code, env, draws) {
  for (name in recall(list("drawn", code), drawn_variables(code))) {
    tag_untagged(settled_variable(name, env), draws_only(draws))
  }
}

drawn_variables <- function(code) {
  assignments <- Filter(function(assignment) is.symbol(assignment[[2L]]), own_assignments(code))
  inputs <- lapply(assignments, function(assignment) names_reached(assignment[[3L]]))
  drawn <- NULL
  repeat {
    uses <- vapply(inputs, function(names) any(names %in% c(generators, drawn)), NA)
    made <- unique(vapply(assignments[uses], assigned_name, ""))
    if (length(made) == length(drawn)) {
      return(made)
    }
    drawn <- made
  }
}
