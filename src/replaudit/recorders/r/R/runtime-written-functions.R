# Code that looks into a function, or looks one up by name, must find it as it was written.

# The original of a mask, or a function of the study's without its sibling statements.
as_written <- function(f) {
  if (typeof(f) != "closure" || is.null(.AutoloadEnv$.recorder)) {
    return(f)
  }
  plain <- gethash(state$plain_bodies, body(f))
  if (is.null(plain)) original_of(f) else `body<-`(f, value = plain)
}

# It calls only base R, since to unpack a function of the recorder's calls formals(), and so this.
original_of <- function(f) {
  home <- environment(f)
  is_own <- !is.null(home) && identical(topenv(home, NULL), .AutoloadEnv$.recorder)
  if (is_own && is.function(home$original)) home$original else f
}

written_code_mask <- function(name, original) {
  function(...) {
    if (!...length()) {
      return(original(sys.function(sys.parent())))
    }
    if (typeof(..1) != "closure" || is.null(.AutoloadEnv$.recorder)) {
      return(original(...))
    }
    do.call(original, lapply(list(...), as_written), quote = TRUE)
  }
}

# Vectorize() and its kin read the arguments of the function that they are given, and a mask has
# only dots. This is too hot for a prologue.
see_through_masks <- function(code) {
  force(original_of)
  is_given <- quote(!missing(fun) && is.function(fun) && !is.null(.AutoloadEnv$.recorder))
  with_formals <- function(f) if (is.primitive(original <- original_of(f))) f else original
  unmasking <- call("<-", quote(fun), as.call(list(with_formals, quote(fun))))
  call("{", call("if", is_given, unmasking), code)
}

show_as_written <- function(frame, caller) frame$x <- as_written(frame$x)

without_masks <- function(code) as.call(list(unmasked, code))

# A generic that is made of a mask would call itself. A method is still the study's own function.
methods_hooks <- function() {
  making <- prologue(function(frame, caller) if (is_given("definition", frame)) frame$definition)
  list(setGeneric = without_masks, setMethod = function(code) making(without_masks(code)))
}
