# A function whose body is changed loses its byte code, and R would compile it anew: a tenth of a
# second for lm(), and a second for `[.data.table`. So a patched function goes on running the byte
# code that it had.

# A longer body takes more time to compile than that would save.
most_names_to_compile <- 300L

# `f` with the body `code`, which may end in the body that it had.
with_body <- function(f, code) {
  running <- ending_in_byte_code(code, f)
  if (is.null(running) && length(all.names(code)) <= most_names_to_compile) {
    return(`body<-`(f, value = code))
  }
  .Internal(bcClose(formals(f), as_byte_code(code, running %||% code), environment(f)))
}

# Byte code that shows as `code` and evaluates `running`, and that R will not compile.
as_byte_code <- function(code, running = code) {
  if (typeof(code) == "bytecode") {
    return(code)
  }
  # The template's first constant is what body() shows. Its second is the call that it makes.
  template <- recall("template", {
    .Internal(disassemble(compiler::compile(quote({
      on.exit()
    }), options = list(optimize = 3L))))
  })
  constants <- replace(template[[3L]], 1:2, list(code, call("{", running)))
  .Internal(mkCode(template[[2L]], constants))
}

ending_in_byte_code <- function(code, f) {
  if (identical(code, body(f))) {
    compiled <- .Internal(bodyCode(f))
    return(if (typeof(compiled) == "bytecode") compiled)
  }
  is_wrapper <- call_name(code) == "{" || is.call(code) && identical(code[[1L]], run_groups)
  last <- if (is_wrapper && length(code) > 1L) {
    ending_in_byte_code(code[[length(code)]], f)
  }
  if (!is.null(last)) as.call(c(as.list(code)[-length(code)], list(last)))
}
