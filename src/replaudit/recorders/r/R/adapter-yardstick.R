# yardstick. Each metric of a table, or of its groups, goes through the one for vectors.

yardstick_metrics <- c(
  accuracy = "accuracy",
  bal_accuracy = "balanced accuracy",
  kap = "kappa",
  mcc = "mcc",
  f_meas = "f1",
  precision = "precision",
  ppv = "precision",
  npv = "npv",
  recall = "recall",
  sens = "recall",
  sensitivity = "recall",
  spec = "specificity",
  specificity = "specificity",
  j_index = "j index",
  roc_auc = "auc",
  roc_aunp = "auc",
  roc_aunu = "auc",
  pr_auc = "pr auc",
  average_precision = "average precision",
  gain_capture = "gain capture",
  mn_log_loss = "log loss",
  poisson_log_loss = "poisson log loss",
  brier_class = "brier score",
  rmse = "rmse",
  mae = "mae",
  mape = "mape",
  smape = "smape",
  mase = "mase",
  huber_loss = "huber loss",
  rsq = "r2",
  rsq_trad = "r2",
  ccc = "ccc",
  concordance_survival = "concordance",
  roc_curve = "roc curve",
  pr_curve = "precision-recall curve"
)

yardstick_hooks <- function() {
  hooks <- lapply(names(yardstick_metrics), function(name) {
    how <- yardstick_convention(name)
    metric_hook(yardstick_metrics[[name]], "estimate", "truth", convention = how)
  })
  names(hooks) <- paste0(names(yardstick_metrics), "_vec")
  c(hooks, list(conf_mat_impl = metric_hook("confusion matrix", "estimate", "truth")))
}
