# Methods that the study calls by their full names, as in predict.glm(m, test), so that their
# generics' hooks do not see them.

method_names <- "^(predict|forecast|fitted|residuals)[.]"

watch_named_methods <- function(package, names) {
  for (name in grep(method_names, names, value = TRUE)) {
    f <- get0(name, asNamespace(package), inherits = FALSE)
    if (typeof(f) == "closure" && !is_hooked(f)) {
      patch(package, name, named_method_hook(sub("[.].*", "", name), names(formals(f))))
    }
  }
}

named_method_hook <- function(generic, arguments) {
  if (generic == "predict") {
    return(predict_method_hook(setdiff(arguments, "...")))
  }
  if (arguments[1L] != "object") {
    return(identity)
  }
  method <- switch(
    generic,
    forecast = forecast_hook(arguments[is_forecast_input(arguments)]),
    fitted = own_rows_hook(NULL),
    residuals = own_rows_hook("residual")
  )
  method$when <- function(frame, caller) {
    is_study(caller) && !exists(".Generic", frame, inherits = FALSE)
  }
  method
}

# A package that makes predict() an S4 generic goes on to S3 methods through its own copy of it.
came_through_predict <- function(frame, caller) {
  is_own <- function(mark) {
    mark$name == "predict" && identical(mark$caller, caller) && !identical(mark$frame, frame)
  }
  exists(".Generic", frame, inherits = FALSE) && !is.null(Find(is_own, find_marks("name")))
}

predict_method_hook <- function(arguments = c("object", "newdata")) {
  target <- data_argument(arguments)
  hook(
    keeps = arguments,
    sealed = TRUE,
    when = function(frame, caller) is_study(caller) && !came_through_predict(frame, caller),
    before = collect_model_frame,
    after = function(value, frame, mark) {
      rest <- setdiff(names(mark$arguments$promises), c(arguments[1L], target, prediction_settings))
      note_prediction(value, frame, mark, model = argument(arguments[1L], frame), list(
        data = traced_argument(target, frame) %||% passed_argument(target, frame),
        others = compact(sapply(rest, harmless_argument, frame, simplify = FALSE))
      ))
    }
  )
}
