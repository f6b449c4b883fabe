with_first_statement <- function(f, statement) with_body(f, call("{", statement, body(f)))

test_that("a patched function shows its new body, and runs the byte code that it had", {
  patched <- with_first_statement(stats::lm, quote(cat("in")))
  expect_identical(body(patched), call("{", quote(cat("in")), body(stats::lm)))
  expect_type(.Internal(bodyCode(patched)), "bytecode")
  expect_output(model <- patched(dist ~ speed, cars), "in")
  expect_identical(coef(model), coef(lm(dist ~ speed, cars)))
})

test_that("it returns, dispatches, fails and travels as before", {
  f <- compiler::cmpfun(function(x) {
    for (k in x) if (k > 1) return(invisible(k))
    stop("none")
  })
  patched <- with_first_statement(f, quote(on.exit(left <<- returnValue("failed"))))
  left <- NULL
  expect_identical(withVisible(patched(1:3)), list(value = 2L, visible = FALSE))
  expect_identical(left, 2L)
  expect_identical(conditionCall(tryCatch(patched(1), error = identity)), quote(patched(1)))
  expect_identical(left, "failed")
  generic <- with_first_statement(mean, quote(force(x)))
  expect_identical(generic(c(1, 3)), 2)
  expect_identical(unserialize(serialize(generic, NULL))(c(1, 3)), 2)
  expect_identical(with_first_statement(generic, quote(x <- 0))(c(1, 3)), 2)
})
