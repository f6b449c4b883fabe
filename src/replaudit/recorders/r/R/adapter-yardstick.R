# yardstick. Each metric of a table, or of its groups, goes through the one for vectors.

yardstick_metrics <- c(
  c("accuracy", "bal_accuracy", "kap", "mcc", "f_meas", "j_index", "precision", "ppv", "npv"),
  c("recall", "sens", "sensitivity", "spec", "specificity"),
  c("roc_auc", "roc_aunp", "roc_aunu", "pr_auc", "average_precision", "gain_capture"),
  c("mn_log_loss", "poisson_log_loss", "brier_class", "roc_curve", "pr_curve"),
  c("rmse", "mae", "mape", "smape", "mase", "huber_loss", "rsq", "rsq_trad", "ccc"),
  "concordance_survival"
)

yardstick_hooks <- function() {
  measuring <- function(classes) {
    metric_hook("estimate", "truth", convention = yardstick_convention, classes = classes)
  }
  hooks <- lapply(yardstick_metrics == "accuracy", measuring)
  names(hooks) <- paste0(yardstick_metrics, "_vec")
  c(hooks, list(conf_mat_impl = metric_hook("estimate", "truth", classes = TRUE)))
}
