sigmas: ${scales.sigmas}
taus: ${scales.taus}
budget: 40  # a clip keeps its strongest budget x frames points; null keeps all
