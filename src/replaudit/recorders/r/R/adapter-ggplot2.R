# ggplot2. It works out a layer's statistics group by group, and a smoother's fit is only drawn.

ggplot2_hooks <- function() list(dapply = hook(sealed = "fully"))
