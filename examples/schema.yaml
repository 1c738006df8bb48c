# A schema for `--schema`: track three slots in place of the model's own thirty.
domains:
  restaurant:
    description: find a place to eat
    slots:
      area: {type: area, values: [centre, north, south], closed: true}
      food: {type: food, values: [italian, indian, thai]}
      pricerange: {label: price range, type: price range, values: [cheap, moderate, expensive]}
