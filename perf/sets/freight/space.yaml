name: freight
description: A European road haulier.
data: data.duckdb
tables:
  customers:
    description: The companies that ship with us.
  shipments:
    description: Shipments.
    time: booked_on
  claims:
    description: Claims for loss or damage.
  fx:
    description: Exchange rates.
  trucks:
    description: The fleet.
  fuel_card:
    description: Fuel card statements.
  cold_room_readings:
    description: Temperatures in the cold rooms.
  targets:
    description: Monthly revenue targets.
joins:
  - {from: shipments.customer_id, to: customers.customer_id}
instructions: |
  Report money in euros, weights in kilograms and temperatures in Celsius, unless asked otherwise.
  Shipments go by the day they were booked, and claims by the day they were filed.
  Revenue is what we charge for shipments that were not cancelled. Other figures take in every shipment, unless the question narrows them.
  Years and quarters are calendar ones. Show customers by name.
