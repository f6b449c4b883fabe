# plm. A panel is a table sorted by unit and time, whose columns are copied whenever they are taken.

plm_hooks <- function() {
  understands <- c(frame_arguments, "index")
  c(
    each(c("vcovSCC", "vcovNW", "vcovBK"), covariance_hook("x", of_kind("hac"))),
    list(
      plm = model_hook(note_panel_fit, collects = TRUE, understands = understands),
      pdata.frame = hook(note_panel, keeps = c("x", "index")),
      as.data.frame.pdata.frame = hook(keeps = "x", after = function(value, frame, seen) {
        set_column_tags(value, column_tags(argument("x", frame)))
      }),
      `[.pdata.frame` = function(code) do.call(substitute, list(code, list(sys.call = whole_call))),
      `[[.pdata.frame` = hook(keeps = "x", after = function(value, frame, seen) {
        if (!is.null(value)) set_tag(value, tag_of(.subset2(argument("x", frame), frame$y)))
      }),
      `$<-.pdata.frame` = hook(keeps = "value", after = function(result, frame, seen) {
        lineage <- recycled(tag_of(argument("value", frame)), row_count(result))
        if (!is.null(lineage)) set_tag(.subset2(result, frame$name), lineage)
      }),
      lag.pseries = panel_shift_hook("lag.pseries", "k"),
      lead.pseries = panel_shift_hook("lead.pseries", "k"),
      diff.pseries = panel_shift_hook("lag.pseries", "lag", with_own = TRUE),
      vcovG.plm = covariance_hook("x", panel_error_kind),
      vcovDC = covariance_hook("x", function(frame) {
        list(kind = "clustered", clusters = first(panel_index(argument("x", frame)), 2L))
      }),
      summary.plm = hook(keeps = "object", after = function(value, frame, seen) {
        emit_errors(argument("object", frame), "summary", function(own) {
          table_errors(value$coefficients, own$freedom)
        })
      })
    )
  )
}

# The method rebuilds its own call by position, and the mask of `[` passes on `...`.
whole_call <- function() {
  codes <- as.list(sys.call(sys.parent()))
  at <- position_of(quote(...), codes)
  as.call(if (at) append(codes[-at], dot_codes(parent.frame(2L)), at - 1L) else codes)
}

note_panel_fit <- function(model, frame, mark) {
  if (inherits(model, "plm")) {
    note_called_fit(model, "plm", called_design(frame, mark), frame)
  }
}

note_panel <- function(value, frame, seen) {
  given <- argument("x", frame)
  if (!is.data.frame(given)) {
    return()
  }
  ensure_source(given, "data")
  tags <- stats::setNames(column_tags(given), make.names(names(given), unique = TRUE))
  take <- taker(panel_order(given, frame), selected = FALSE)
  set_column_tags(value, lapply(tags[names(value)], take))
}

# pdata.frame() sorts by group, unit and time, but numbers in turn those that `index` leaves out.
# To call it again would cost a table of all units by all times.
panel_order <- function(given, frame) {
  index <- argument("index", frame)
  if (is.numeric(index)) {
    return(seq_len(nrow(given)))
  }
  has_time <- length(index) - length(frame$group.name) != 1L
  keys <- c(frame$group.name, frame$id.name, if (has_time) frame$time.name)
  do.call(order, unname(lapply(columns_of(given)[keys], as.factor)))
}

# Shifting the rows' numbers in the same way shows which row each value came from.
panel_shift_hook <- function(shift, by, with_own = FALSE) {
  hook(keeps = "x", after = function(value, frame, seen) {
    x <- argument("x", frame)
    own <- tag_of(x)
    if (is.null(own) || row_count(value) != length(x)) {
      return()
    }
    numbers <- structure(seq_along(x), index = attr(x, "index"), class = c("pseries", "integer"))
    shifted <- lapply(frame[[by]], function(k) {
      positions <- asNamespace("plm")[[shift]](numbers, k, shift = frame$shift)
      take_rows(own, as.vector(unclass(positions)), selected = FALSE)
    })
    set_tag(value, merge_lineages(c(if (with_own) list(own), shifted)))
  })
}

panel_index <- function(model) names(attr(model$model, "index"))

# plm's vcovHC() comes here, and clusters by the unit unless it is told otherwise.
panel_error_kind <- function(frame) {
  inner <- frame$inner[1L]
  if (!is.character(inner) || frame$l > 0) {
    return(list())
  }
  if (!startsWith("cluster", inner)) {
    return(list(kind = "robust"))
  }
  index <- panel_index(argument("x", frame))
  list(kind = "clustered", clusters = index[match(frame$cluster, c("group", "time"))])
}

# As summary.plm(), which would also run a Wald test.
panel_summary <- function(model, estimates) {
  normal <- model$args$model == "random" || length(attr(model$formula, "rhs")) > 1L
  list(
    terms = names(estimates),
    estimates = estimates,
    errors = sqrt(diag(model$vcov)),
    freedom = if (!normal) model$df.residual,
    statistics = list(
      observations = length(model$residuals),
      r2 = plm::r.squared(model),
      `adjusted r2` = plm::r.squared(model, dfcor = TRUE),
      `residual df` = model$df.residual
    )
  )
}
