# Written for these tests, and model-labelled. A turn is what the system said, what the user said,
# and the changes that should follow; null removes a slot.
a short request:
  - ["", "A cheap hotel in the north, please.", {hotel-pricerange: cheap, hotel-area: north}]
a table with no mention of a restaurant:
  - ["", "A table for two at 7pm.", {restaurant-bookpeople: "2", restaurant-booktime: "19:00"}]
typed times, numbers and days:
  - ["", "I'd like some Thai food downtown.", {restaurant-food: thai, restaurant-area: centre}]
  - ["When, and for how many?", "Sat at 5:30pm, for four people.", {restaurant-bookday: saturday, restaurant-booktime: "17:30", restaurant-bookpeople: "4"}]
a correction:
  - ["", "I need a train from Ely to Norwich on Thursday.", {train-departure: ely, train-destination: norwich, train-day: thursday}]
  - ["What time would you like to leave?", "Actually, make it Friday.", {train-day: friday}]
  - ["Friday it is. What time?", "I have to be there by 9:15am.", {train-arriveby: "09:15"}]
a correction in other words:
  - ["", "Book me an Indian restaurant for 3 people on Monday.", {restaurant-food: indian, restaurant-bookpeople: "3", restaurant-bookday: monday}]
  - ["What time suits you?", "Oh hang on, there'll be five of us now.", {restaurant-bookpeople: "5"}]
a withdrawal:
  - ["", "I'm after a guesthouse in the west with free parking.", {hotel-type: guesthouse, hotel-area: west, hotel-parking: "yes"}]
  - ["I can't find one, sorry.", "OK, forget the parking then.", {hotel-parking: null}]
a cancelled domain:
  - ["", "Get me a taxi to the Fitzwilliam Museum at 3pm.", {taxi-destination: fitzwilliam museum, taxi-leaveat: "15:00"}]
  - ["Where from?", "You know what, cancel the taxi, I'll walk.", {taxi-destination: null, taxi-leaveat: null}]
indifference:
  - ["", "Where can I get Korean food?", {restaurant-food: korean}]
  - ["Which part of town?", "I don't mind.", {restaurant-area: dontcare}]
a bare answer goes to the domain in hand:
  - ["", "Are there any museums I could visit?", {attraction-type: museum}]
  - ["Plenty. Which area?", "East.", {attraction-area: east}]
small talk:
  - ["", "Hey there! Hope you're doing well.", {}]
  - ["I am, thanks. What do you need?", "An expensive French restaurant.", {restaurant-pricerange: expensive, restaurant-food: french}]
  - ["Let me look.", "No rush, my two cats are keeping me busy.", {}]
an offer that is accepted:
  - ["", "Find me a Chinese place in the south.", {restaurant-food: chinese, restaurant-area: south}]
  - ["How about the Paper Crane?", "Yes, book that one for 2 people on Sunday at noon.", {restaurant-name: paper crane, restaurant-bookpeople: "2", restaurant-bookday: sunday, restaurant-booktime: "12:00"}]
an offer from an earlier turn:
  - ["", "I need somewhere to stay with 4 stars.", {hotel-stars: "4"}]
  - ["I have Acorn Guest House, in the north. Shall I book it?", "Hold on, let me check with my partner.", {}]
  - ["Of course.", "Yes, book that one for three nights from Tuesday, two people.", {hotel-name: acorn guest house, hotel-bookstay: "3", hotel-bookday: tuesday, hotel-bookpeople: "2"}]
the same day and party:
  - ["", "Book the Gonville Hotel for 6 people, 2 nights from Wednesday.", {hotel-name: gonville hotel, hotel-bookpeople: "6", hotel-bookstay: "2", hotel-bookday: wednesday}]
  - ["That's booked.", "We also need a train from Leicester to Cambridge on the same day.", {train-departure: leicester, train-destination: cambridge, train-day: wednesday}]
  - ["There is one every hour. Shall I book?", "Yes, tickets for the same group, please.", {train-bookpeople: "6"}]
a taxi between places with unknown names:
  - ["", "I'm looking for a hotel called Puffin Point Lodge.", {hotel-name: puffin point lodge}]
  - ["Found it. Anything else?", "And a restaurant called Osteria Lucca.", {restaurant-name: osteria lucca}]
  - ["Found that too.", "I need a taxi from the restaurant to the hotel, leaving at 10pm.", {taxi-departure: osteria lucca, taxi-destination: puffin point lodge, taxi-leaveat: "22:00"}]
typos and shouting:
  - ["", "need a trian to peterborogh on wendesday", {train-destination: peterborough, train-day: wednesday}]
  - ["From where?", "FROM STEVENAGE", {train-departure: stevenage}]
