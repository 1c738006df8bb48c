title: SAVN, beside Wang et al. (2020)
note: >
  MultiWOZ 2.1. Unlike the paper's, the supporting spans are automatically derived, and the ontology
  has the values of the training labels alone. Each model is trained once, so intervals cover the
  choice of test dialogues and not of seed.

models:
  savn: {recipe: savn}
  raw:
    recipe: savn
    overrides: [model.targets=raw, normalizer=null]
    overrides_for: {cpu: &slots [train_dialogues=1000, validation_dialogues=100, epochs=1]}
  sp:
    recipe: savn
    overrides: [model.targets=sp, normalizer=null]
    overrides_for: {cpu: *slots}
  depth-1:
    recipe: normalizer
    overrides: model.encoder_layers=1
    overrides_for:
      cpu: &depths
        - encoder=sentence-transformers/all-MiniLM-L12-v2
        - train_dialogues=1000
        - epochs=2
        - learning_rate=3.0e-4
  depth-4: {recipe: normalizer, overrides: model.encoder_layers=4, overrides_for: {cpu: *depths}}
  depth-12: {recipe: normalizer, overrides: model.encoder_layers=12, overrides_for: {cpu: *depths}}
  no-temperature: {recipe: normalizer, overrides: model.loss_temperature=1}

runs:
  savn: {tracker: savn}
  savn-unnormalized: {tracker: savn, normalizer: none}
  savn-fuzzy: {tracker: savn, normalizer: fuzzy, choose_threshold: &fuzzy [0, 0.5, 0.6, 0.7, 0.8, 0.9]}
  exact-match: {oracle_spans: true}
  fuzzy-match: {oracle_spans: true, normalizer: fuzzy, choose_threshold: *fuzzy}
  network: {oracle_spans: true, normalizer: savn, choose_threshold: &cosines [0, 0.5, 0.7, 0.8, 0.9, 0.95]}
  incomplete-ontology:
    tracker: savn
    threshold: [-1, -0.5, 0, 0.3, 0.5, 0.7, 0.9, 1]
    ontology: &shares [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1]
    retrain_normalizer: true
  one-normalizer: {tracker: savn, threshold: [0.3, 0.5, 0.7, 0.9, 1], ontology: *shares}
  half-ontology: &half {tracker: savn, threshold: 0.5, ontology: 0.5, retrain_normalizer: true}
  half-ontology-no-temperature: {<<: *half, normalizer: no-temperature}
  raw: {tracker: raw}
  raw-normalized: {tracker: raw, normalizer: depth-1}
  sp: {tracker: sp}
  sp-normalized: {tracker: sp, normalizer: depth-1}
  depth-1: {tracker: sp, normalizer: depth-1, choose_threshold: *cosines}
  depth-4: {tracker: sp, normalizer: depth-4, choose_threshold: *cosines}
  depth-12: {tracker: sp, normalizer: depth-12, choose_threshold: *cosines}

tables:
  - title: The whole model
    note: Slot attention on supporting spans, followed by its normaliser, nothing or fuzzy matching.
    runs: [savn, savn-unnormalized, savn-fuzzy]
    paper: {savn: 54.86, savn-unnormalized: 45.74}
  - title: Exact values or supporting spans
    note: >
      Slot attention trained on exact values (raw) or on supporting spans (sp), on the same
      dialogues. The normaliser is depth-1, of the next table.
    runs: [raw, raw-normalized, sp, sp-normalized]
    paper: {raw: 45.72, raw-normalized: 50.76, sp: 45.74, sp-normalized: 54.86}
  - title: The normaliser's depth
    note: >
      Normalisers of 1, 4 and 12 layers, trained on the same dialogues, after the sp tracker.
    runs: [depth-1, depth-4, depth-12]
    paper: {depth-1: 54.86, depth-12: 54.80}
  - title: An incomplete ontology
    kind: grid
    note: >
      The paper's Table 4, on the test split; nothing is chosen from it. As in the paper, each column's
      normaliser is trained with that ontology, and closed and number slots keep all their values.
    runs: incomplete-ontology
    paper:
      -1: [8.41, 12.05, 13.19, 14.67, 19.46, 22.41, 31.49, 38.50, 46.76, 54.86]
      -0.5: [33.35, 22.30, 17.48, 20.15, 20.89, 26.97, 31.84, 38.68, 46.76, 54.86]
      0: [33.35, 25.83, 25.99, 24.86, 22.58, 29.61, 36.43, 41.67, 48.29, 54.86]
      0.3: [33.35, 30.20, 33.66, 38.18, 39.81, 48.60, 48.75, 51.43, 53.5, 54.86]
      0.5: [33.44, 35.71, 43.44, 46.88, 49.43, 49.81, 51.40, 51.87, 53.57, 54.86]
      0.7: [34.03, 40.64, 45.97, 47.19, 48.14, 49.42, 51.28, 49.55, 51.18, 54.86]
      0.9: [33.44, 41.76, 45.39, 46.10, 46.90, 47.84, 48.19, 46.52, 47.43, 52.10]
      1: [45.74, 45.74, 45.74, 45.74, 45.74, 45.74, 45.74, 45.74, 45.74, 45.74]
  - title: One normaliser for every ontology
    kind: grid
    note: >
      The normaliser that is stored with the tracker, given a smaller ontology with no more training.
      This is what a user meets who passes a schema of their own.
    runs: one-normalizer
  - title: What the loss's temperature does
    note: >
      Half the ontology, with a normaliser that is trained with it. The second has the paper's loss
      exactly, with no temperature.
    runs: [half-ontology, half-ontology-no-temperature]
    paper: {half-ontology-no-temperature: 49.43}
  - title: Error rates by slot
    kind: slots
    note: The share of test turns on which a slot is wrong. The paper's text gives its three highest.
    runs: [savn, savn-unnormalized]
    paper: {restaurant-name: 6.37, hotel-type: 6.08, attraction-name: 5.93}
  - title: What the network adds to string matching
    kind: spans
    note: >
      Each is given the span of every test update that has one, booleans apart, and has to give the
      label; predicting nothing scores 0. The spans were themselves found by string matching and a
      list of wordings, so wordings that neither knows are missing here.
    runs: [exact-match, fuzzy-match, network]
