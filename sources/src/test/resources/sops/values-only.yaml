apiVersion: v1
kind: Secret
metadata:
    name: login
stringData:
    password: ENC[AES256_GCM,data:/QyKxNrnDA==,iv:Fnh8WA2Y8tTIteXcnlcPjm4tj+fb/xR852dLXB4QqjY=,tag:5zsEdEj43Ko5vY6vcq9mLg==,type:str]
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSBBTks0U3pXQ3JPS2RPeVFl
            dXFpTEdZekRFdXBTREthcytPQ053OHRnc1FNCldTaVVaQ2l2UGlOMTJzcHU4YU9y
            T2VrZGxLbzZrM2xVb3FHeUtvbGR4TkEKLS0tIDN5TGkrK3c2V00vTWVjUVJlaWI4
            VGlZRm00MEtoVkdZZmxQNWhZQytpQVEKfGA53vC4w2IC18yg0bmWtVwxuWwkF/qE
            8hDwe/xeb0XrfQ+gfvABNcCna5S4TIO1+gOjbB69kJxpMfdZrz4VjA==
            -----END AGE ENCRYPTED FILE-----
          recipient: age1dzmvl4dwktrnqfgs54yde8z4sl9t8zf6tw7z8ev0vnq960jcyelqtl7s3x
    encrypted_regex: ^(data|stringData)$
    lastmodified: "2027-01-02T12:27:55Z"
    mac: ENC[AES256_GCM,data:BF7N85ZoAk2BRRNyopKz0k9TNeRk5gS4kXP4zhmAGra6ZYDODaTnz9OC0XDyoPku8Sg+radwLU6h7o6NbwXp/PJH128kRmg4ZemUcY6f+a2eT999vl1jYB+Ap/PTkHI0RA/P6AOAHZN/16Yks1nc/O/GRROEdS4F3zo6uEBE+z8=,iv:mTFTM+r36bWMK+dP/KzfRSVhAWvHLUI83YbPc1xejIo=,tag:oqkuvmYSbBhIMMhCU4ApfA==,type:str]
    version: 3.13.1
