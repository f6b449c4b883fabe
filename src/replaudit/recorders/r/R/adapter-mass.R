# MASS's search among models.

mass_hooks <- function() list(stepAIC = stepwise_hook("stepAIC"))
