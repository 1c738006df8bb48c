domains:
  pizza:
    description: order pizza for delivery or collection
    slots:
      kind:
        description: which pizza on the menu
        type: food
        values: [margherita, pepperoni, hawaiian, veggie, four cheese, mushroom, marinara]
      size: {description: size of the pizza, values: [small, medium, large], closed: true}
      quantity: {description: number of pizzas, type: number}
      method:
        description: whether we deliver the order or the customer collects it
        values: [delivery, collection]
        closed: true
      time: {description: when the order should be ready or arrive, type: time}
      address: {description: where to deliver the order, type: location}
