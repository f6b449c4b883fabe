# sandwich, lmtest and their kin, which work out other standard errors for a fitted model.

# Each estimator but the bootstrap makes a "meat" and hands it to sandwich(), as a study may too.
sandwich_hooks <- function() {
  c(
    each(c("meatHAC", "meatPL", "meatPC"), meat_hook(of_kind("hac"))),
    list(
      meat = meat_hook(of_kind("robust")),
      meatHC = meat_hook(function(frame) {
        list(kind = if (identical(frame$type, "const")) "plain" else "robust")
      }),
      meatCL = meat_hook(meat_clusters),
      sandwich = covariance_hook("x", sealed = FALSE, function(frame) {
        if (identical(state$meat$value, frame$meat.)) state$meat
      }),
      vcovBS = covariance_hook("x", sealed = "fully", function(frame) {
        list(kind = "bootstrap", clusters = cluster_names(dot_codes(frame)$cluster))
      })
    )
  )
}

meat_hook <- function(describe) {
  hook(keeps = "x", after = function(value, frame, seen) {
    wanted <- !is.null(error_log(model_of(argument("x", frame))))
    state$meat <- if (wanted) c(list(value = value), describe(frame))
  })
}

# By now `cluster` is a table, with names of its own unless it was made of a vector. If none was
# given, it is the rows' numbers.
meat_clusters <- function(frame) {
  names <- names(frame$cluster)[seq_len(frame$p)]
  if (identical(names, "cluster")) {
    code <- substitute(cluster, mark_of(frame)$caller)
    if (is.null(code) && !anyDuplicated(frame$cluster[[1L]])) {
      return(list(kind = "robust"))
    }
    names <- setdiff(cluster_names(code), "cluster")
  }
  list(kind = "clustered", clusters = names)
}

# Both functions end with the estimates, errors and degrees of freedom that they used.
lmtest_hooks <- function() {
  tests <- hook(keeps = "x", after = function(value, frame, seen) {
    emit_errors(argument("x", frame), generic_name(frame), function(own) {
      freedom <- if (all(frame$df > 0)) frame$df else Inf
      list(terms = names(frame$est), estimates = frame$est, errors = frame$se, freedom = freedom)
    })
  })
  each(c("coeftest.default", "coefci.default"), tests)
}

multiwayvcov_hooks <- function() {
  list(
    cluster.vcov = covariance_hook("model", of_kind("clustered"), sealed = "fully"),
    cluster.boot = covariance_hook("model", of_kind("bootstrap"), sealed = "fully")
  )
}

clubsandwich_hooks <- function(package = "clubSandwich") {
  list(
    vcovCR = covariance_hook("obj", of_kind("clustered")),
    coef_test = hook(keeps = "obj", after = function(value, frame, seen) {
      emit_errors(argument("obj", frame), "coef_test", function(own) small_sample_tests(value))
    })
  )
}

# Each term has degrees of freedom of its own. Only one two-sided test of zero is a table's.
small_sample_tests <- function(table) {
  freedom <- .subset(table, startsWith(names(table), "df_"))
  is_usual <- all(table$null_value == 0, attr(table, "alternative") == "two-sided")
  if (length(freedom) == 1L && is_usual) {
    list(
      terms = rownames(table),
      estimates = table$beta,
      errors = table$SE,
      freedom = freedom[[1L]],
      kind = "clustered"
    )
  }
}
