"""The network of Butz and Sanscartier's Fig. 1. The paper leaves p(A), p(B) and p(C|A) open."""

from conftest import EXAMPLES

CSIS = {"D _||_ B | A=0", "E _||_ D | C, A=0", "E _||_ C | D, A=1"}
WHOLE = (EXAMPLES / "figure1.csv").read_text() + (
    "\nA=0,A=1\n0.45,0.55\n\nB=0,B=1\n0.6,0.4\n\nA,C=0,C=1\n0,0.7,0.3\n1,0.35,0.65\n"
)
