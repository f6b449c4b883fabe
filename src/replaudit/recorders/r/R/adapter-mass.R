# MASS's search among models.

mass_hooks <- function(package = "MASS") list(stepAIC = stepwise_hook("stepAIC"))
