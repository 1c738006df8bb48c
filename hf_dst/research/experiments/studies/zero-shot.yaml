title: Zero-shot domains, beside Veron et al. (2022)
note: >
  Each model is trained, and its weights are chosen, on the dialogues that have no value in one
  domain, and with none of that domain's slots. It is then given those slots, with their known values
  from the training labels, as in the paper. Unlike the paper's, the data is MultiWOZ 2.1, not 2.0.
  The model named frozen-bert is the paper's best one, frozen BERT-base with triple attention, at ten
  times the paper's learning rate and four times its batch size. With the cpu recipes, the others use
  the lower layers of MiniLM and train for one epoch: SUMBT on all those dialogues, with an extra loss
  on supporting spans, the streaming model on 3,000 and SAVN on 1,000. The streaming model also reads
  the detector's domains as an input, in every row.

models:
  frozen-bert:
    recipe: sumbt/paper
    overrides:
      - model.freeze_encoder=true
      - learning_rate=5.0e-4
      - batch_size=16
      - epochs=24
      - validation_dialogues=300
  triple-attention-frozen:
    recipe: sumbt
    overrides: model.freeze_encoder=true
    overrides_for: &frozen {cpu: [epochs=1, validation_dialogues=100]}
  triple-query-frozen:
    recipe: sumbt
    overrides: [model.variant=triple-query, model.freeze_encoder=true]
    overrides_for: *frozen
  original-frozen:
    recipe: sumbt
    overrides: [model.variant=original, model.freeze_encoder=true]
    overrides_for: *frozen
  triple-attention:
    recipe: sumbt
    overrides_for: {cpu: [epochs=1, validation_dialogues=100]}
  triple-query: {recipe: sumbt, overrides: model.variant=triple-query}
  original: {recipe: sumbt, overrides: model.variant=original}
  savn:
    recipe: savn
    overrides_for: {cpu: [train_dialogues=1000, validation_dialogues=100, epochs=1]}
  streaming:
    recipe: streaming
    overrides: [model.word_cues=true, model.anonymous_slots=true, model.schema_noise=0.1]
    overrides_for:
      cpu:
        - model.encoder_layers=4
        - model.frozen_layers=2
        - batch_size=4
        - epochs=1
        - train_dialogues=3000
        - validation_dialogues=100
        - calibrate=false

leave_one_out:
  domains: [attraction, hotel, restaurant, taxi, train]
  betas: [-1, -0.5, 0, 0.5, 1, 1.5, 2]
  predictions: streaming
  stages:
    cpu:
      - {models: frozen-bert, domains: attraction, seeds: [0, 1, 2]}
      - {models: frozen-bert, domains: [hotel, restaurant]}
      - {models: triple-attention-frozen}
      - {models: streaming}
      - {models: [triple-query-frozen, original-frozen], domains: attraction}
      - {models: triple-attention-frozen, domains: attraction, seeds: [1, 2]}
      - {models: [savn, triple-attention], domains: attraction}
    paper:
      - models:
          - triple-attention-frozen
          - triple-query-frozen
          - original-frozen
          - triple-attention
          - triple-query
          - original
        seeds: [0, 1, 2, 3, 4]
      - {models: [streaming, savn], seeds: [0, 1, 2, 3, 4]}
  examples:
    attraction: is there a museum i could see in the west ?
    hotel: i need a cheap guesthouse for 3 nights .
    restaurant: a table for 4 at a thai place in the south , please .
    taxi: get me a taxi to the station by 09:30 .
    train: i need a train from ely on friday .
  paper:
    original:
      none: [23.57, 14.51, 17.19, 60.41, 21.31]
      oracle: [25.03, 14.23, 17.81, 60.48, 21.25]
    original-frozen:
      none: [23.29, 15.09, 14.94, 60.29, 22.61]
      oracle: [28.00, 15.62, 17.30, 60.28, 22.62]
    triple-query:
      none: [23.56, 16.02, 18.16, 56.11, 21.42]
      oracle: [25.40, 16.14, 19.13, 56.26, 21.43]
    triple-query-frozen:
      none: [24.52, 15.92, 15.58, 58.17, 22.61]
      oracle: [25.58, 15.90, 16.99, 58.13, 22.63]
    triple-attention:
      none: [23.70, 16.06, 16.41, 56.88, 22.54]
      oracle: [28.53, 16.37, 18.29, 56.96, 22.58]
    triple-attention-frozen: &best
      none: [23.32, 15.55, 15.65, 59.68, 22.74]
      oracle: [29.83, 17.09, 16.80, 59.72, 22.74]
    frozen-bert: *best
