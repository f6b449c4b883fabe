library(testthat)
test_check("replaudit")
