apiVersion: v1
kind: Namespace
metadata:
  name: shop
  labels: {tenant: "true", team.example.com/owner: checkout}
