# The space behind `askwell demo`, and a model for your own. Only name, data and tables are required.
name: demo
description: Three years of sales at a wholesaler of coffee and cafe equipment.
data: demo.duckdb  # Relative to this file. `askwell demo` builds it.
timezone: UTC

# Only these tables can be queried. Describe what a name does not already say.
tables:
  customers:
    description: One row per business that has an account.
    time: signed_up_at  # The date that its measures go by. With one date column, this may be left out.
    columns:
      region: {description: "North, South, East or West", synonyms: [area]}
      segment: {description: "Cafe, Restaurant, Hotel or Office; NULL if unknown"}
      bank_account: {hidden: true}  # Neither people nor the model can see or query it.
  products:
    description: The catalog.
    columns:
      category: {description: "Coffee, Tea, Equipment or Supplies"}
      price: {description: List price per unit, format: USD}
      cost: {description: Our cost per unit, format: USD}
  orders:
    description: One row per order.
    time: ordered_at
    columns:
      status: {description: paid or cancelled}
      channel: {description: "web, app or phone"}
      coupon: {description: NULL if none was used, synonyms: [discount code]}
      amount: {description: Sum of its items, format: USD}
  items:
    description: One row per product in an order.
    time: orders.ordered_at
    columns:
      amount: {description: Line total after any coupon, format: USD}
  refunds:
    description: One row per refunded item.
    time: refunded_at
    columns:
      reason: {description: NULL if none was given, synonyms: [refund reason]}
      amount: {format: USD}

joins:  # Many to one.
  - {from: orders.customer_id, to: customers.id}
  - {from: items.order_id, to: orders.id}
  - {from: items.product_id, to: products.id}
  - {from: refunds.order_id, to: orders.id}
  - {from: refunds.product_id, to: products.id}

instructions: |
  Money is in US dollars. Order counts include cancelled orders; revenue and units do not.
  Never sum orders.amount after joining items or refunds.
  "Last month" and "last year" are calendar periods. A month named without a year is the latest complete one.

definitions:
  # Measures. Code works them out for any breakdown and period, with no model.
  - name: revenue
    sql: sum(orders.amount) FILTER (WHERE orders.status = 'paid')
    description: The value of paid orders, before refunds.
    synonyms: [sales]
    format: USD
  - name: product revenue
    sql: sum(items.amount) FILTER (WHERE orders.status = 'paid')
    description: Revenue, item by item, so that it can be split by product or category.
    synonyms: [category revenue, product sales]
    format: USD
  - name: units sold
    sql: sum(items.quantity) FILTER (WHERE orders.status = 'paid')
    synonyms: [units]
    format: integer
  - name: average order value
    sql: avg(orders.amount) FILTER (WHERE orders.status = 'paid')
    synonyms: [AOV]
    format: USD
  - name: refunded amount
    sql: sum(refunds.amount)
    format: USD
  - name: orders
    sql: count(orders.id)
    description: Orders placed, cancelled ones too.
    synonyms: [order count]
    format: integer
  - name: cancelled orders
    sql: count(orders.id) FILTER (WHERE orders.status = 'cancelled')
    synonyms: [cancellations]
    format: integer
  - name: refunds
    sql: count(refunds.id)
    description: The number of refunded items.
    synonyms: [refund count]
    format: integer
  - name: customers
    sql: count(customers.id)
    description: Businesses with an account. For a period, those that signed up in it.
    synonyms: [customer count, new customers, signups]
    format: integer
  - name: active customers
    sql: count(DISTINCT orders.customer_id) FILTER (WHERE orders.status = 'paid')
    description: Customers with a paid order in the period.
    synonyms: [buyers]
    format: integer
  - name: cost of goods
    sql: sum(items.quantity * products.cost) FILTER (WHERE orders.status = 'paid')
    synonyms: [COGS]
    format: USD

  # Measures made of others.
  - name: net revenue
    sql: MEASURE(revenue) - MEASURE("refunded amount")
    description: Revenue by the day of the order, less refunds by the day of the refund.
    synonyms: [net sales]
    format: USD
  - name: refund rate
    sql: MEASURE("refunded amount") / MEASURE("product revenue")
    description: Money refunded in a period, as a part of its revenue.
    format: percent
  - name: cancellation rate
    sql: MEASURE("cancelled orders") / MEASURE(orders)
    format: percent
  - name: margin
    sql: MEASURE("product revenue") - MEASURE("cost of goods")
    description: Before refunds.
    synonyms: [gross margin, gross profit]
    format: USD
  - name: margin rate
    sql: MEASURE(margin) / MEASURE("product revenue")
    format: percent
  - name: revenue per active customer
    sql: MEASURE(revenue) / MEASURE("active customers")
    format: USD

  # Filters.
  - {name: large order, sql: orders.amount >= 300}
  - {name: discounted order, sql: orders.coupon IS NOT NULL}

  # Dimensions, besides the columns.
  - name: order size
    sql: CASE WHEN orders.amount < 100 THEN 'small' WHEN orders.amount < 300 THEN 'medium' ELSE 'large' END
  - {name: order weekday, sql: dayname(orders.ordered_at), synonyms: [weekday]}
  - {name: signup year, sql: year(customers.signed_up_at), synonyms: [cohort], format: id}

# Verified queries. One of these questions runs as saved, with no model; similar questions learn from them.
# Each is a request for measures, or SQL, in which MEASURE(name) stands for a definition.
examples:
  - question: What was revenue last month?
    sql: |
      MEASURE: revenue
      PERIOD: last month
  - question: How many customers do we have?
    sql: "MEASURE: customers"
  - question: What is revenue by region?
    sql: |
      MEASURE: revenue
      BY: region
  - question: What is the average order value by channel?
    sql: |
      SELECT channel, round(MEASURE("average order value"), 2) AS average_order_value
      FROM orders
      GROUP BY channel
      ORDER BY average_order_value DESC
  - question: What are our top 5 products by revenue?
    sql: |
      MEASURE: product revenue
      BY: products
      TOP: 5
  - question: Show net revenue by month for the last 12 months
    sql: |
      MEASURE: net revenue
      BY: month
      PERIOD: last 12 months
  - question: Show daily orders for the last 90 days
    sql: |
      MEASURE: orders
      BY: day
      PERIOD: 89 days ago to today
  - question: What were the biggest causes of refunds in May?
    sql: |
      SELECT c.region, p.name AS product, r.reason, MEASURE(refunds), MEASURE("refunded amount")
      FROM refunds r
      JOIN orders o ON o.id = r.order_id
      JOIN customers c ON c.id = o.customer_id
      JOIN products p ON p.id = r.product_id
      WHERE month(r.refunded_at) = 5 AND year(r.refunded_at) = year(current_date - INTERVAL 5 MONTH)
      GROUP BY c.region, p.name, r.reason
      ORDER BY refunded_amount DESC
      LIMIT 5

  # {name} in the question is bound to :name in the SQL.
  - question: How many orders came from {region}?
    sql: |
      SELECT MEASURE(orders)
      FROM orders o JOIN customers c ON c.id = o.customer_id
      WHERE c.region = :region
  - question: Who are our top {count} customers?
    sql: |
      SELECT c.name AS customer, MEASURE(revenue)
      FROM orders o JOIN customers c ON c.id = o.customer_id
      GROUP BY c.id, c.name
      ORDER BY revenue DESC NULLS LAST
      LIMIT :count
  - question: What was revenue by category in {year}?
    sql: |
      SELECT p.category, MEASURE("product revenue") AS revenue
      FROM items i JOIN orders o ON o.id = i.order_id JOIN products p ON p.id = i.product_id
      WHERE year(o.ordered_at) = :year
      GROUP BY p.category
      ORDER BY revenue DESC
  - question: How many orders were placed on {day}?
    sql: SELECT MEASURE(orders) FROM orders o WHERE o.ordered_at = :day

sample_questions:
  - What was revenue last month?
  - What is revenue by region?
  - What are our top 5 products by revenue?
  - Show net revenue by month for the last 12 months
  - What were the biggest causes of refunds in May?

# Questions with known answers, easy to hard, to measure the space by. The answering model never sees them.
benchmarks:
  - question: How many customers do we have?
    phrasings: [Customer count]
    sql: "MEASURE: customers"
  - question: How many products are in the catalog?
    sql: SELECT count(*) FROM products
  - question: How many orders were cancelled?
    phrasings: [Number of cancelled orders]
    sql: "MEASURE: cancelled orders"
  - question: What is our total revenue?
    phrasings: [All-time sales]
    sql: "MEASURE: revenue"
  - question: How much money have we refunded in total?
    sql: "MEASURE: refunded amount"
  - question: What is the list price of the Burr Grinder?
    sql: SELECT price FROM products WHERE name = 'Burr Grinder'
  - question: List the names of the products in the Tea category.
    sql: SELECT name FROM products WHERE category = 'Tea'
  - question: How many customers are in each region?
    sql: |
      MEASURE: customers
      BY: region
  - question: How many orders came through each channel?
    sql: |
      MEASURE: orders
      BY: channel
  - question: How many orders used a coupon?
    phrasings: ["How many orders had a discount code?"]
    sql: SELECT count(coupon) FROM orders
  - question: How many customers have an unknown segment?
    sql: SELECT count(*) FROM customers WHERE segment IS NULL
  - question: What is our average order value?
    phrasings: ["What is our AOV?"]
    sql: "MEASURE: average order value"
  - question: What was revenue last month?
    sql: |
      MEASURE: revenue
      PERIOD: last month
  - question: How many orders were placed yesterday?
    sql: |
      MEASURE: orders
      PERIOD: yesterday
  - question: How many customers signed up last year?
    sql: |
      MEASURE: customers
      PERIOD: last year
  - question: What was revenue in each quarter (1 to 4) of last year?
    sql: |
      SELECT quarter(ordered_at), MEASURE(revenue) FROM orders
      WHERE year(ordered_at) = year(current_date) - 1
      GROUP BY 1
  - question: What is revenue by region?
    sql: |
      MEASURE: revenue
      BY: region
  - question: How much revenue came from the Hotel segment in the West?
    sql: |
      MEASURE: revenue
      WHERE: segment = 'Hotel' AND region = 'West'
  - question: How many units of House Blend have we sold?
    sql: |
      MEASURE: units sold
      WHERE: products.name = 'House Blend'
  - question: What is the refunded amount for each product category?
    sql: |
      MEASURE: refunded amount
      BY: category
  - question: Show the name and revenue of the 3 products with the lowest revenue.
    sql: |
      MEASURE: product revenue
      BY: products
      BOTTOM: 3
  - question: Show the name and revenue of last year's top 3 customers in the South.
    sql: |
      MEASURE: revenue
      BY: customers
      WHERE: region = 'South'
      PERIOD: last year
      TOP: 3
  - question: What percentage of all orders are cancelled?
    sql: SELECT 100 * MEASURE("cancellation rate") FROM orders
  - question: How many customers have never placed an order?
    sql: SELECT count(*) FROM customers WHERE id NOT IN (SELECT customer_id FROM orders)
  - question: How many orders have had at least one refund?
    sql: SELECT count(DISTINCT order_id) FROM refunds
  - question: How many orders contain both House Blend and Paper Cups?
    sql: |
      SELECT count(*) FROM (
        SELECT i.order_id FROM items i JOIN products p ON p.id = i.product_id
        WHERE p.name IN ('House Blend', 'Paper Cups')
        GROUP BY i.order_id HAVING count(*) = 2
      ) AS pairs
  - question: What is the total amount of the paid orders that include any Coffee product, counting each order whole?
    sql: |
      MEASURE: revenue
      WHERE: category = 'Coffee'
      VIA: items.order_id
  - question: What was net revenue last year?
    sql: |
      MEASURE: net revenue
      PERIOD: last year
  - question: By what percentage did revenue grow last year over the year before? Give just the percentage.
    sql: |
      SELECT 100.0
        * (SELECT MEASURE(revenue) FROM orders WHERE year(ordered_at) = year(current_date) - 1)
        / (SELECT MEASURE(revenue) FROM orders WHERE year(ordered_at) = year(current_date) - 2) - 100
  - question: For each region, show the name and revenue of its top customer by revenue.
    sql: |
      MEASURE: revenue
      BY: region, customers
      TOP: 1 per region
  - question: Why did net revenue fall in May?
    mode: agent
    note: Blames a wave of refunds rather than fewer orders, and names the North, the Glass Carafe and damage in transit.
  - question: Is our business seasonal, and is it growing?
    mode: agent
    note: >-
      Says that sales peak in November and December, dip in July and August or in January, and grow from year
      to year. Does not mistake a partial month or year for a decline.

# In Slack, nobody can use a space until it says who may, and where.
# channels: [C0123456789]  # Ids or "#names". Everyone in them sees the answers.
# access:
#   ask: [everyone]
#   edit: [U0EDITOR]
#   manage: [U0MANAGER]
