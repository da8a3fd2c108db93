import numpy as np


def analogy_answers(matrix, questions, candidates, epsilon, shifted):
    lengths = np.linalg.norm(matrix, axis=1)
    unit = matrix / np.where(lengths > 0, lengths, 1)[:, None]
    similarities = (unit @ unit.T + 1) / 2 if shifted else unit @ unit.T
    answers = []
    for question in questions:
        a, a_star, b = similarities[question]
        scores = np.array([a_star + b - a, a_star * b / (a + epsilon)])
        scores[:, ~candidates | (lengths == 0)] = scores[:, question] = -np.inf
        answers.append(scores.argmax(axis=1))
    return np.array(answers)
