apiVersion: ENC[AES256_GCM,data:Nqk=,iv:tQGbdkClkjgsvU0FqR+1YoN97M016A8+M94ks+Kc7YE=,tag:KnTM4RoRIHs1t9lc9na8rw==,type:str]
kind: ENC[AES256_GCM,data:pf1eITSO,iv:jKFILhFisHrigxx16mYcUT6xl0R3gxPsQY0uYwNaPMc=,tag:GJnHiHfU/koeb+lU/4ONrQ==,type:str]
metadata:
    name: ENC[AES256_GCM,data:xFWhV8U=,iv:M/f7FSGpsh7GYwNriYo1PHZNJOy6S0lViiPWX3aNvW0=,tag:C83JTh0+Km9SDVFgi3JOTg==,type:str]
stringData:
    password: ENC[AES256_GCM,data:WvcXmL8RpQ==,iv:hdalJBB93Set3Z1Kik7sxIs+Wt0PP67fw+uFSNLG+EU=,tag:V2F8l4wuxEgC737OH5E7/w==,type:str]
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSB5M0hiK2VwOEJ2MWtiYWQz
            Zm5aalpTS0NDWHFXSHBvM05JWENZR3hUcG4wCnFzZVJVY1Z6K2RLN2ZEdGlqN2ZI
            QlNFUDZzcUJkR1VDRWRsOWtzS2Z1VVkKLS0tIEJHaFV0eHhQb2t3RUpyajFtTGw2
            YlZxRFgyZ1pUUHlrU1RKQ0hudm5ISk0KPwnLtFJBqnZoKuMISm0GVllTXAKWD5lO
            J5vqQh3y4ZTsfOUGA+RuSCiZR8zeJFzUV7AaqmKImDJb3xVj74rDHA==
            -----END AGE ENCRYPTED FILE-----
          recipient: age1dzmvl4dwktrnqfgs54yde8z4sl9t8zf6tw7z8ev0vnq960jcyelqtl7s3x
    lastmodified: "2027-01-02T12:27:55Z"
    mac: ENC[AES256_GCM,data:2+w7Yu/ZTJcsX5NcxHZx0C3F8gEhx15UfmNE2rwHa4GAQj4rxhCLpshL4tMfA0E6rW9tQv4D0b8TO45+3N2s0fh/VdmdTMZvYrU7uV2RPC0a4cQ7hI0JfHFXHpYXyVgrmlOb3S/fVU+H+84WWaiVoSrW/zwNwJeXctWEF0eUw0A=,iv:16ZtjHSvDRogrnqFruYoe/6oyZbbw9y72EhzXM5L5Ds=,tag:F65UKv3UMDeQzdd83oxx7A==,type:str]
    unencrypted_suffix: _unencrypted
    version: 3.13.1
