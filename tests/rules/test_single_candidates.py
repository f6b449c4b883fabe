"""A library's resampling of one candidate chooses nothing."""

from auditing import audit_marked

from replaudit.sandbox.options import Options


def test_its_scores_are_the_result_only_where_no_test_follows(tmp_path, rscript):
    study = """
        library(caret)
        set.seed(1)
        d <- read.csv("plots.csv")[c("rain", "slope", "crop")]
        three <- trainControl("cv", 3, savePredictions = "final")
        plain <- train(crop ~ ., d, "lm", trControl = three)
        RMSE(plain$pred$pred, plain$pred$obs)

        once <- trainControl(index = list(a = 1:200), indexOut = list(201:300), indexFinal = 1:200)
        early <- train(crop ~ ., d, "lm", trControl = once)
        RMSE(predict(early, d[201:300, ]), d$crop[201:300])

        later <- read.csv("abroad.csv")[c("rain", "slope", "blight")]
        even <- ROSE::ROSE(blight ~ ., later[1:200, ])$data
        tested <- train(factor(blight) ~ ., even, "glm", trControl = three)
        mean(predict(tested, later[201:300, ]) == later$blight[201:300])

        few <- read.csv("later.csv")
        few$wet <- scale(few$rain)[, 1]
        train(crop ~ wet, few, "lm", trControl = three) #> leaky-preprocessing warning
    """
    audit_marked(tmp_path, {"study.R": study}, Options(rscript=rscript))


def test_a_forests_own_error_is_a_score_once_it_is_shown(tmp_path, rscript):
    study = """
        library(randomForest)
        set.seed(1)
        d <- read.csv("plots.csv")
        d$usual <- ave(d$crop, d$soil)
        print(randomForest(crop ~ rain + slope, d, ntree = 20))
        importance(randomForest(crop ~ rain + usual, d, ntree = 20))

        later <- read.csv("abroad.csv")[c("rain", "slope", "blight")]
        more <- ROSE::ovun.sample(blight ~ ., later[1:200, ], "over", N = 300)$data
        tested <- randomForest(factor(blight) ~ ., more, ntree = 20)
        print(tested)
        mean(predict(tested, later[201:300, ]) == later$blight[201:300])

        shown <- ranger::ranger(crop ~ rain + usual, d, 20) #> leaky-preprocessing error
        shown$prediction.error
    """
    audit_marked(tmp_path, {"study.R": study}, Options(rscript=rscript))
