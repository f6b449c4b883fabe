import pytest

from replaudit.words.vocabulary import Says, name_says, prose_says

BOTH = Says.HELD_OUT | Says.TRAINING


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("Hosmer-Lemeshow test results", Says.NOTHING),
        ("Test whether the slopes differ", Says.NOTHING),
        ("likelihood ratio test", Says.NOTHING),
        ("Train the model", Says.NOTHING),
        ("keep valid rows", Says.NOTHING),
        ("Accuracy", Says.NOTHING),
        ("Test RMSE: %.3f", Says.HELD_OUT),
        ("AUC (test)", Says.HELD_OUT),
        ("Test:", Says.HELD_OUT),
        ("Evaluate on the validation set", Says.HELD_OUT),
        ("10-fold cross-validated accuracy", Says.HELD_OUT),
        ("OOB error", Says.HELD_OUT),
        ("apparent AUC", Says.TRAINING),
        ("In-sample fit", Says.TRAINING),
        ("train error {} and test error {}", BOTH),
        ("this is not out-of-sample", BOTH),
        ("5-fold cross-validation", Says.NOTHING),
        ("Accuracy of the CV model", Says.NOTHING),
        ("ROC curve from 10-fold cross-validation", Says.HELD_OUT),
        ("Accuracy (5-fold CV)", Says.HELD_OUT),
        ("Prueba de Hosmer-Lemeshow", Says.NOTHING),
        ("Resultados de la prueba t", Says.NOTHING),
        ("Estadístico de prueba", Says.NOTHING),
        ("Error cuadrático medio fuera de la muestra", Says.HELD_OUT),
        ("AUC en el conjunto de prueba", Says.HELD_OUT),
        ("Exactitud en la muestra de prueba", Says.HELD_OUT),
        ("RMSE dentro de muestra", Says.TRAINING),
        ("Resultado do teste de normalidade", Says.NOTHING),
        ("Acurácia no teste: %.2f", Says.HELD_OUT),
        ("Erro da validação cruzada", Says.HELD_OUT),
        ("Acurácia (treino)", Says.TRAINING),
        ("Résultat du test du khi-deux", Says.NOTHING),
        ("Erreur hors échantillon", Says.HELD_OUT),
        ("AUC sur l'échantillon test", Says.HELD_OUT),
        ("Erreur d'apprentissage", Says.TRAINING),
        ("Testergebnisse", Says.NOTHING),
        ("Test auf Normalverteilung", Says.NOTHING),
        ("Genauigkeit auf den Testdaten", Says.HELD_OUT),
        ("Prognosegüte außerhalb der Stichprobe", Says.HELD_OUT),
        ("Trainingsfehler", Says.TRAINING),
        ("Verifica delle ipotesi", Says.NOTHING),
        ("Accuratezza fuori campione", Says.HELD_OUT),
        ("Errore sull'insieme di verifica", Says.HELD_OUT),
        ("Errore di addestramento", Says.TRAINING),
    ],
)
def test_prose(text, says):
    assert prose_says(text) == says


@pytest.mark.parametrize(
    ("name", "says"),
    [
        ("hl_test", Says.NOTHING),
        ("chow_test", Says.NOTHING),
        ("test_positive", Says.NOTHING),
        ("test_stat", Says.NOTHING),
        ("latest", Says.NOTHING),
        ("valid", Says.NOTHING),
        ("cv.out", Says.NOTHING),
        ("X_test", Says.HELD_OUT),
        ("dataTest2", Says.HELD_OUT),
        ("y_val", Says.HELD_OUT),
        ("cv_error", Says.HELD_OUT),
        ("d.train", Says.TRAINING),
        ("prueba_wald", Says.NOTHING),
        ("datos_prueba", Says.HELD_OUT),
        ("X_teste", Says.HELD_OUT),
        ("testdaten", Says.HELD_OUT),
        ("dados_treino", Says.TRAINING),
    ],
)
def test_names(name, says):
    assert name_says(name) == says
